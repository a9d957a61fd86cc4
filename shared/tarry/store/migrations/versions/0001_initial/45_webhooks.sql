-- A webhook is a place in the feed, so raising an alert writes nothing for it.
CREATE TABLE webhooks (
    id uuid PRIMARY KEY,
    url text NOT NULL,
    format text NOT NULL,
    envelope boolean NOT NULL,
    sites text[],  -- Null for all.
    secret text NOT NULL,  -- Signing needs the secret itself, not a digest.
    base text NOT NULL,  -- Where its maker reached Tarry: for links, if no public URL is set.
    actor text NOT NULL,
    key_id integer NOT NULL REFERENCES keys,  -- It sends only while this key works.
    created_at timestamptz NOT NULL DEFAULT now(),
    after bigint NOT NULL,  -- Each record up to this one is delivered or set aside.
    disabled boolean NOT NULL DEFAULT false,
    failures integer NOT NULL DEFAULT 0,
    retry_at timestamptz,
    delivered_at timestamptz,
    failed_at timestamptz,
    error text
) WITH (fillfactor = 50);

-- Records that a receiver keeps refusing. Each is tried on its own, and holds no other back.
CREATE TABLE refused_records (
    webhook_id uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    record_id bigint NOT NULL,
    failures integer NOT NULL,
    retry_at timestamptz NOT NULL,
    PRIMARY KEY (webhook_id, record_id)
);
-- The one to try next.
CREATE INDEX ON refused_records (webhook_id, retry_at);
