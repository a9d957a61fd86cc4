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
