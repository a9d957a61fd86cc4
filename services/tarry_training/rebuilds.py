"""The job that derives a site's visits afresh."""

import msgspec

from tarry.projection.rebuild import Bookmark, step
from tarry.store import jobs
from tarry_training.job import Job


def run(job: Job) -> None:
    """Each step commits with its bookmark, so the job goes on from there after any crash."""
    while True:
        with job.writing() as write:
            # Read under the site's lock: a change of configuration takes the bookmark back.
            row = jobs.get(write.db, job.id)
            assert row is not None
            further = step(write, msgspec.convert(row.bookmark or {}, Bookmark))
            if further is None:
                job.succeed({})
                return
            bookmark, progress = further
            jobs.change(write.db, job.id, bookmark=bookmark, progress=progress, attempts=1)
