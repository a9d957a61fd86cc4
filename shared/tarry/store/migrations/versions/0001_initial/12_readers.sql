-- The log holds what a swipe meant when it arrived, so nothing refers to a reader.
CREATE TABLE readers (
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    settings jsonb NOT NULL,
    PRIMARY KEY (site_id, name)
);
