-- Alerts. `feed` is their log; `alerts` holds the newest state of each.

CREATE TABLE alerts (
    id uuid PRIMARY KEY,
    site_id integer NOT NULL,  -- A deleted site's are too many to go with it: see `deleted_sites`.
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
-- The same under each filter.
CREATE INDEX ON alerts (site_id, zone, time, id);
CREATE INDEX ON alerts (site_id, severity, time, id);
-- This one also counts the open ones for each scrape, without reading them.
CREATE INDEX ON alerts (site_id, status, time, id) INCLUDE (severity);

-- Each rule that an alert has tripped. An index on an array would not give them in order of time.
CREATE TABLE alert_rules (
    alert_id uuid NOT NULL REFERENCES alerts ON DELETE CASCADE,
    time timestamptz NOT NULL,
    site_id integer NOT NULL,
    rule text NOT NULL,
    -- Copies, so that a second filter needs no look at each of the rule's alerts.
    zone text,
    severity text NOT NULL,
    status text NOT NULL,
    PRIMARY KEY (alert_id, rule)
);
-- Listing a rule's alerts, newest first.
CREATE INDEX ON alert_rules (site_id, rule, time, alert_id);
-- The few of them that are still open.
CREATE INDEX ON alert_rules (site_id, rule, status, time, alert_id);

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
    stored_at timestamptz NOT NULL,  -- Never less than that of a lower id.
    body json NOT NULL
);
-- The feed of one site.
CREATE INDEX ON feed (site, id);
-- The place in the feed at which a time falls.
CREATE INDEX ON feed (stored_at, id);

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
