CREATE TABLE pictures (
    site_id integer NOT NULL REFERENCES sites ON DELETE CASCADE,
    source text COLLATE "C" NOT NULL,  -- Empty for the site's floor plan.
    version integer NOT NULL,
    extent jsonb NOT NULL,
    width integer NOT NULL,
    height integer NOT NULL,
    media_type text NOT NULL,
    image bytea NOT NULL,
    PRIMARY KEY (site_id, source)
);
