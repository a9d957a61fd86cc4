-- The log. Its tables have no foreign keys, which would cost a lookup a row.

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
CREATE INDEX ON positions (track_id, time) WITH (deduplicate_items = off);

-- What trackers say of a track besides its positions. They are few, so they can afford a key that
-- finds repeats, and one that erases them with their track.
CREATE TABLE signals (
    track_id bigint NOT NULL REFERENCES tracks ON DELETE CASCADE,
    time timestamptz NOT NULL,
    kind text COLLATE "C" NOT NULL,
    successor text COLLATE "C" NOT NULL,  -- Empty, but for a rename.
    PRIMARY KEY (track_id, time, kind, successor)
);
