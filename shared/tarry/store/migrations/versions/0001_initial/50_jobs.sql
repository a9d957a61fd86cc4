-- Jobs. Redis only carries nudges: a job exists here.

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
