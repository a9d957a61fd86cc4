CREATE TABLE outages (
    source_id integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    alert_id uuid PRIMARY KEY,
    start timestamptz NOT NULL,
    "end" timestamptz
);
-- A source's outages, for training and to close the current one.
CREATE INDEX ON outages (source_id, start);
