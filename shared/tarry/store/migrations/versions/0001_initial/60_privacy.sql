-- A deleted site whose log, alerts and records have yet to be removed, a step at a time.
CREATE TABLE deleted_sites (
    id integer PRIMARY KEY,
    name text COLLATE "C" NOT NULL,
    scopes integer[] NOT NULL,
    zones integer[] NOT NULL,
    -- Its records that are still to be emptied. Later ones are of a new site with the same name.
    after_record bigint NOT NULL DEFAULT 0,
    last_record bigint NOT NULL
);

-- The ids that a finding or an episode names.
CREATE FUNCTION named_in(json) RETURNS jsonb LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ($1->'tracks')::jsonb || coalesce(($1->'track')::jsonb, '[]');

-- What an erasure must redact.
CREATE INDEX ON alerts USING gin (named_in(finding) jsonb_path_ops);
CREATE INDEX ON episodes USING gin (named_in(body) jsonb_path_ops);
CREATE INDEX ON feed USING gin (named_in(body->'alert'->'finding') jsonb_path_ops);
CREATE INDEX ON feed ((body->'alert'->>'id'));
CREATE INDEX ON signals (successor) WHERE successor <> '';
