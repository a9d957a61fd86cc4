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
-- A zone's events around a moment, for the badge rules. The condition is always true: it hides the
-- index from searches for one badge, which would read all the others' events through it.
CREATE INDEX ON zone_events (zone_id, time) WHERE source_id > 0;
-- Where a badge went before and after, among the zones of a group.
CREATE INDEX ON zone_events (track_id, time) WHERE type = 'enter';
