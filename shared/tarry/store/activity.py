"""When a site has events at all. Every time zone's midnight falls on a quarter of an hour."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import Connection

from tarry.domain.times import MINUTE, local_date
from tarry.store.database import array, run

QUARTER = 15 * MINUTE


def note(db: Connection, site_id: int, quarters: Iterable[int]) -> None:
    """`quarters` are counted from the Unix epoch."""
    sql = """INSERT INTO activity SELECT %(site)s, instant(unnest(%(times)s::bigint[]))
             ON CONFLICT DO NOTHING"""
    run(db, sql, site=site_id, times=array(quarter * QUARTER for quarter in quarters))


def days(db: Connection, site_id: int, timezone: str) -> list[date]:
    """The local days with any event, in order."""
    # Half a day has at most two local dates: those of its first and last event.
    sql = """SELECT micros(min(quarter)), micros(max(quarter)) FROM activity
             WHERE site_id = %(site)s GROUP BY date_bin('12 hours', quarter, 'epoch')"""
    return sorted({local_date(t, timezone) for row in run(db, sql, site=site_id) for t in row})
