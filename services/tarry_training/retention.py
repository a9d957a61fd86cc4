"""The job that drops a site's expired positions, and keeps what was derived from them."""

from contextlib import suppress

from tarry.domain.errors import Conflict, NotFound
from tarry.domain.times import DAY, HOUR, Micros, to_datetime
from tarry.projection.retention import VISITS_A_STEP, sealed_before, strip
from tarry.projection.writer import Writer
from tarry.store import jobs, retention, sites, sources, states, tracks, visits
from tarry_training.job import Job

_RETRY_AFTER = HOUR


def plan(writer: Writer) -> None:
    """Queue it for each site whose cut is due to move, or whose last sweep was left unfinished."""
    with writer.engine.begin() as db:
        names = [row.name for row in sites.page(db)]
    for name in names:
        with suppress(NotFound), writer.engine.begin() as db:
            site, now = writer.site(db, name), states.read(db, name).now
            cut = retention.next_cut(db, site, now)
            if not cut or cut == retention.swept(db, site.id):
                continue
            last = next(iter(jobs.page(db, site.id, "retention", None, 1)), None)
            if last is None or last.status == "succeeded":
                jobs.request_once(db, site.id, "retention")
            elif last.status == "failed" and last.finished_at < now - _RETRY_AFTER:
                jobs.add(db, site.id, "retention", {})


def run(job: Job) -> None:
    """The cut moves first, and from then on nothing relies on what lies before it.

    So rows are removed without the site's lock, and a sweep that was cut short is just done again.
    """
    _move_cut(job)
    site, _ = job.site()
    with job.reading() as db:
        swept = retention.swept(db, site.id)
        cameras = [each for each in sources.load(db, site.id).values() if each.has_positions]
    if swept < site.cut:
        sealed = sealed_before(site.cut, cameras)
        retention.drop_chunks(job.db)
        for done, camera in enumerate(cameras):
            job.report(0.9 * done / len(cameras))
            job.purge(site.id, "positions", tracks.id_range(camera.id), site.cut)
        for zone_id in site.zones_by_id:
            # No source's timeout is longer than a day, so the last sweep saw to all before this.
            _strip_zone(job, zone_id, max(swept - DAY, 0), sealed)
        # Last, since an erasure finds by these the visits that were renamed to its id.
        with job.reading() as db:
            scopes = [source.id for source in sources.load(db, site.id).values() if source.signals]
        for scope in scopes:
            job.purge(site.id, "signals", tracks.id_range(scope), sealed)
    with job.db.begin():
        retention.note(job.db, site.id, swept=site.cut)
        job.succeed({"positions_from": to_datetime(site.cut) if site.cut else None})


def _move_cut(job: Job) -> None:
    with job.writing() as write:
        job.carry_on()
        cut = retention.next_cut(write.db, write.site, write.now)
        if cut == write.site.cut:
            return
        # A rebuild needs the positions of all the visits that it has yet to put right.
        last = jobs.page(write.db, write.site.id, "rebuild", None, 1)
        if last and last[0].status == "failed":
            raise Conflict("No position is dropped until a rebuild succeeds: the last one failed.")
        if not last or last[0].status == "succeeded":
            retention.note(write.db, write.site.id, cut=cut)
            write.reconfigure(refit=False)


def _strip_zone(job: Job, zone_id: int, since: Micros, before: Micros) -> None:
    after = None
    while True:
        with job.writing() as write:
            job.carry_on()
            begun = [] if after else visits.in_zones(write.db, [(zone_id, since, since)])
            found = visits.page(write.db, [zone_id], (since, before), None, after, VISITS_A_STEP)
            strip(write, [*(visit for visit in begun if visit.start < since), *found], before)
        if len(found) < VISITS_A_STEP:
            return
        after = found[-1].key
