-- The code counts time in microseconds. A double holds those exactly until the 23rd century.
CREATE FUNCTION instant(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN to_timestamp($1 / 1e6::float8);
CREATE FUNCTION micros(timestamptz) RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (date_part('epoch', $1) * 1e6::float8)::bigint;

---- Configuration. `changes` is its log; the other tables hold the newest version.

CREATE TABLE sites (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    version integer NOT NULL,
    settings jsonb NOT NULL,
    roster jsonb NOT NULL DEFAULT '{}',
    summed_after timestamptz NOT NULL DEFAULT 'epoch'  -- See `scene_windows`.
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

CREATE TABLE keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL,
    digest bytea NOT NULL UNIQUE,
    scopes text[] NOT NULL,
    sites text[],  -- Null for all.
    source text,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked boolean NOT NULL DEFAULT false
);
-- Finding a key by its name.
CREATE UNIQUE INDEX keys_name ON keys (name) WHERE NOT revoked;

---- The log. Its tables have no foreign keys, which would cost a lookup a row.

-- The upper half of an id is its scope: a source's id, or minus the site's id for badges.
-- So one range of ids is all of a source's tracks.
CREATE TABLE tracks (
    id bigint PRIMARY KEY,
    scope integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    UNIQUE (scope, name)
);

CREATE TABLE positions (
    track_id bigint NOT NULL,
    time timestamptz NOT NULL,
    x double precision NOT NULL,
    y double precision NOT NULL,
    z double precision,
    history boolean NOT NULL,
    class text
);
-- The neighbours of a late position, and a rebuild's walk. Repeats are found before the insert.
CREATE INDEX ON positions (track_id, time);

CREATE TABLE zone_events (
    track_id bigint NOT NULL,
    time timestamptz NOT NULL,
    zone_id integer NOT NULL,
    source_id integer NOT NULL,
    history boolean NOT NULL,
    type text NOT NULL,
    class text,
    PRIMARY KEY (zone_id, track_id, time, type)
);
-- How far a late enter or exit can matter.
CREATE INDEX ON zone_events (zone_id, track_id, time) WHERE type IN ('enter', 'exit');
-- A zone's events around a moment, for the badge rules.
CREATE INDEX ON zone_events (zone_id, time);

CREATE TABLE outages (
    source_id integer NOT NULL REFERENCES sources ON DELETE CASCADE,
    alert_id uuid PRIMARY KEY,
    start timestamptz NOT NULL,
    "end" timestamptz
);
-- A source's outages, for training and to close the current one.
CREATE INDEX ON outages (source_id, start);

---- Projections.

-- No index holds `until`, so a visit that goes on is updated within its page. To find the visits
-- under way at some time, `scale` says how long before it each may have started.
CREATE TABLE visits (
    track_id bigint NOT NULL,
    start timestamptz NOT NULL,
    until timestamptz NOT NULL,
    zone_id integer NOT NULL,
    source_id integer NOT NULL,
    scale smallint NOT NULL,
    open boolean NOT NULL,
    lost boolean NOT NULL,
    kind text COLLATE "C" NOT NULL,
    class text,
    joined bigint[],  -- The ids of the tracks that continued it.
    legs text NOT NULL,  -- JSON, read only by the projection.
    PRIMARY KEY (track_id, start, zone_id, kind)
) WITH (fillfactor = 80);
-- Listing, tallying, and the short visits under way in a zone.
CREATE INDEX ON visits (zone_id, start);
-- The long visits under way in a zone, and those of a track.
CREATE INDEX ON visits (zone_id, scale, start) WHERE scale > 0;
CREATE INDEX ON visits (track_id, scale, start) WHERE scale > 0;
-- The visits that a track continued.
CREATE INDEX ON visits USING gin (joined) WITH (fastupdate = off) WHERE joined IS NOT NULL;
-- The visits that a source's clock may end.
CREATE INDEX ON visits (source_id) WHERE open;

-- The quarters of an hour in which a site has any event, which tell the days it can learn from.
CREATE TABLE activity (
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    quarter timestamptz NOT NULL,
    PRIMARY KEY (site_id, quarter)
);

-- Running sums for the active movement models. Every window with activity that starts after its
-- site's `summed_after` has a row; earlier ones are worked out from the log.
CREATE TABLE scene_windows (
    site_id integer NOT NULL,
    rule text COLLATE "C" NOT NULL,
    scene integer NOT NULL,
    start timestamptz NOT NULL,
    sums bytea,
    sources integer[] NOT NULL,
    waiting boolean NOT NULL,
    PRIMARY KEY (site_id, rule, scene, start),
    FOREIGN KEY (site_id, rule) REFERENCES rules ON DELETE CASCADE
);
-- An open window's sums are written again and again, and compressing them would take longer.
ALTER TABLE scene_windows ALTER sums SET STORAGE EXTERNAL;
-- The windows that a source's clock may close.
CREATE INDEX ON scene_windows (site_id) WHERE waiting;

-- Hours in which a visit started that has changed since the continuous aggregate last saw it.
CREATE TABLE stale_hours (
    site_id integer NOT NULL,
    hour timestamptz NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (site_id, hour)
) WITH (fillfactor = 50);

---- Alerts. `feed` is their log; `alerts` holds the newest state of each.

CREATE TABLE alerts (
    id uuid PRIMARY KEY,
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    time timestamptz NOT NULL,
    zone text,
    rule text NOT NULL,
    severity text NOT NULL,
    status text NOT NULL,
    verdict boolean,
    comment text,
    finding json NOT NULL
);
-- Listing a site's alerts, newest first.
CREATE INDEX ON alerts (site_id, time, id);

CREATE TABLE episodes (
    id uuid PRIMARY KEY,
    alert_id uuid NOT NULL,
    zone_id integer REFERENCES zones ON DELETE CASCADE,
    site_id integer REFERENCES sites ON DELETE CASCADE,  -- Instead, if its rule has no zone.
    start timestamptz NOT NULL,
    "end" timestamptz NOT NULL,
    body json NOT NULL,
    CHECK (num_nulls(zone_id, site_id) = 1)
);
-- A zone's episodes around a change, which is nearly always recent.
CREATE INDEX ON episodes (zone_id, "end");
-- The same for a site's rules that have no zone.
CREATE INDEX ON episodes (site_id, "end") WHERE site_id IS NOT NULL;
-- The episodes behind an alert.
CREATE INDEX ON episodes (alert_id);

CREATE TABLE feed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site text COLLATE "C" NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    body json NOT NULL
);
-- The feed of one site.
CREATE INDEX ON feed (site, id);

CREATE TABLE silences (
    id uuid PRIMARY KEY,  -- Also that of the alert which announces it.
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    start timestamptz NOT NULL,
    "end" timestamptz NOT NULL,
    zone text,
    rule text,
    track text,
    comment text NOT NULL,
    actor text NOT NULL,
    ended boolean NOT NULL DEFAULT false
);
-- The silences that may cover an episode, and those whose end is yet to be announced.
CREATE INDEX ON silences (site_id, "end");
CREATE INDEX ON silences ("end") WHERE NOT ended;

---- Jobs. Redis only carries nudges: a job exists here.

CREATE TABLE jobs (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    number bigint GENERATED ALWAYS AS IDENTITY,
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    kind text NOT NULL,
    request jsonb NOT NULL,
    status text NOT NULL DEFAULT 'queued',
    progress double precision NOT NULL DEFAULT 0,
    bookmark jsonb,  -- Where a resumable job has got to.
    attempts integer NOT NULL DEFAULT 0,
    result json,
    error text,
    created_at timestamptz NOT NULL DEFAULT now(),
    sent_at timestamptz,
    finished_at timestamptz
);
-- Listing a site's jobs, and finding the next to run.
CREATE INDEX ON jobs (site_id, number);
CREATE INDEX jobs_unfinished ON jobs (site_id, number) WHERE status IN ('queued', 'running');
