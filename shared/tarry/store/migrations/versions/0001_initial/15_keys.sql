CREATE TABLE keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL,
    digest bytea NOT NULL UNIQUE,
    scopes text[] NOT NULL,
    sites text[],  -- Null for all.
    source text,
    rate integer NOT NULL,  -- Requests a second.
    expires_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked boolean NOT NULL DEFAULT false
);
-- Finding a key by its name.
CREATE UNIQUE INDEX keys_name ON keys (name) WHERE NOT revoked;
