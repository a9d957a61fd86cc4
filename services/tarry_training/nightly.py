"""Calibrated and movement rules activate once they have seen enough, and retrain every night."""

from contextlib import suppress
from datetime import date

from sqlalchemy import Connection

from tarry.domain.errors import NotFound
from tarry.domain.learning import READY_DAYS
from tarry.domain.sites import Site
from tarry.domain.times import HOUR, Micros, local_date, local_days
from tarry.projection.writer import Writer
from tarry.store import jobs, learning, models, sites, states
from tarry_training.job import Job
from tarry_training.trainings import train

_AFTER_MIDNIGHT = 3 * HOUR


def plan(writer: Writer) -> None:
    """Queue a training for each site that has a rule due for one."""
    with writer.engine.begin() as db:
        names = [row.name for row in sites.page(db)]
    for name in names:
        with suppress(NotFound), writer.engine.begin() as db:
            site, now = writer.site(db, name), states.read(db, name).now
            last = jobs.page(db, site.id, "nightly", None, 1)
            # One that failed would only fail again, so it waits for the next night.
            waiting = (
                last and last[0].status != "succeeded" and last[0].created_at > _night(site, now)
            )
            if not waiting and due(db, site, now):
                jobs.request_once(db, site.id, "nightly")


def retrain(job: Job) -> None:
    site, now = job.site()
    with job.reading() as db:
        days = due(db, site, now)
    train(job, days, {}, unattended=True)


def due(db: Connection, site: Site, now: Micros) -> dict[str, list[date]]:
    """The rules to train, each with its days."""
    active, night = models.summaries(db, site.id), _night(site, now)
    calibrated = [
        (rule, each.zone) for rule, each in site.learned_rules if each.method == "calibrated"
    ]
    rules = []
    for rule, zone in [*calibrated, *((rule, None) for rule in site.movement_rules)]:
        model = active.get(rule.name) if site.trained(rule) else None
        is_current = model is not None and (model.pinned or model.created_at >= night)
        if not is_current:
            rules.append((rule.name, zone))
    days = learning.nightly(db, site, now) if rules else {}
    return {name: days[zone] for name, zone in rules if len(days[zone]) >= READY_DAYS}


def _night(site: Site, now: Micros) -> Micros:
    """When the latest nightly training fell due."""
    timezone = site.settings.timezone
    day = local_date(now - _AFTER_MIDNIGHT, timezone)
    return local_days(day, day, timezone)[0] + _AFTER_MIDNIGHT
