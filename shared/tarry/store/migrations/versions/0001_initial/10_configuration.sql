-- Configuration. `changes` is its log; the other tables hold the newest version.

CREATE TABLE sites (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    version integer NOT NULL,
    settings jsonb NOT NULL,
    roster jsonb NOT NULL DEFAULT '{}',
    summed_after timestamptz NOT NULL DEFAULT 'epoch',  -- See `scene_windows`.
    cut timestamptz NOT NULL DEFAULT 'epoch',  -- Retention has given up the positions before this,
    swept timestamptz NOT NULL DEFAULT 'epoch'  -- and has finished removing those before this.
);

-- Whoever writes to a site first locks its row here, so a site has one order of writes.
CREATE TABLE site_states (
    site_id integer PRIMARY KEY REFERENCES sites ON DELETE CASCADE,
    revision bigint NOT NULL DEFAULT 0,
    config_revision bigint NOT NULL DEFAULT 0,
    -- For each of the latest writes, newest first: how far back in time it changed any visit.
    reach bigint[] NOT NULL DEFAULT '{}',
    wake_at timestamptz
) WITH (fillfactor = 10);

-- The log refers to sources and zones by id, so deleting one only hides it.
CREATE TABLE sources (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL DEFAULT 0,
    settings jsonb NOT NULL DEFAULT '{}',
    deleted boolean NOT NULL DEFAULT false,
    oldest timestamptz,
    newest timestamptz,
    newest_arrived timestamptz NOT NULL DEFAULT 'epoch',
    heard timestamptz NOT NULL DEFAULT clock_timestamp(),
    clock timestamptz NOT NULL DEFAULT 'epoch',
    due timestamptz,
    has_positions boolean NOT NULL DEFAULT false,
    silent boolean NOT NULL DEFAULT false,
    tracker jsonb NOT NULL DEFAULT '{}',
    signals text[] NOT NULL DEFAULT '{}',
    recalibrated timestamptz NOT NULL DEFAULT 'epoch',
    UNIQUE (site_id, name)
) WITH (fillfactor = 30);

CREATE TABLE zones (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    settings jsonb NOT NULL,
    deleted boolean NOT NULL DEFAULT false,
    UNIQUE (site_id, name)
);

CREATE TABLE rules (
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    settings jsonb NOT NULL,
    PRIMARY KEY (site_id, name)
);

CREATE TABLE models (
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    rule text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    learned_as text NOT NULL,  -- What it measures. It suits no rule that measures anything else.
    basis text NOT NULL,  -- What else went into it. When that changes, it is fitted again.
    body json NOT NULL,
    days date[] NOT NULL,
    active boolean NOT NULL,
    pinned boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site_id, rule, version)
);
-- Loading a site's active models.
CREATE UNIQUE INDEX models_active ON models (site_id, rule) WHERE active;

-- A movement rule's model has a part for each scene: a site in metres, or a camera in pixels.
CREATE TABLE scenes (
    site_id integer NOT NULL,
    rule text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    id integer NOT NULL,  -- The source's, or 0 for the whole site.
    source text,
    body json NOT NULL,
    weights bytea NOT NULL,  -- In the safetensors format.
    namings json NOT NULL,
    classifier json,
    PRIMARY KEY (site_id, rule, version, id),
    FOREIGN KEY (site_id, rule, version) REFERENCES models ON DELETE CASCADE
);

CREATE TABLE changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    settings jsonb,  -- Null for a deletion.
    actor text NOT NULL,
    time timestamptz NOT NULL DEFAULT now(),
    UNIQUE (site, kind, name, version)
);
-- Listing a site's changes.
CREATE INDEX ON changes (site, id);
