"""How much each zone has to learn from."""

from datetime import date

from sqlalchemy import Connection

from tarry.domain.learning import nightly_days, observed_days
from tarry.domain.sites import Site
from tarry.domain.times import Micros, local_date
from tarry.store import activity, jobs, visits


def observed(db: Connection, site: Site) -> dict[str | None, list[date]]:
    """By zone, and under None for the rules that have none, which learn from positions."""
    timezone = site.settings.timezone
    active = activity.days(db, site.id, timezone)
    starts = visits.first_starts(db, site.zones_by_id)
    firsts = {zone_id: local_date(start, timezone) for zone_id, start in starts.items()}
    by_first = {first: observed_days(active, first) for first in {*firsts.values(), None}}
    kept = [day for day in active if site.has_positions_of(day)]
    return {None: kept, **{z.name: by_first[firsts.get(z.id)] for z in site.zones.values()}}


def nightly(db: Connection, site: Site, now: Micros) -> dict[str | None, list[date]]:
    """By zone: the days that a training would take now, less any that an admin has excluded."""
    today = local_date(now, site.settings.timezone)
    excluded = {
        date.fromisoformat(day)
        for job in jobs.page(db, site.id, "training", None, None)
        for day in job.request["exclude"]
    }
    return {zone: nightly_days(days, today, excluded) for zone, days in observed(db, site).items()}
