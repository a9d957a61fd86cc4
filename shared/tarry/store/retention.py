"""How far each site's positions have been dropped."""

from contextlib import suppress

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, select, update

from tarry.domain.sites import Site
from tarry.domain.times import Micros, to_datetime
from tarry.store import catalog
from tarry.store.database import run
from tarry.store.tables import sites, sources

_NEEDED_FROM = """
    SELECT coalesce(min(greatest(oldest, cut)), now())
    FROM sources JOIN sites ON sites.id = site_id WHERE has_positions
"""


def next_cut(db: Connection, site: Site, now: Micros) -> Micros:
    """It never goes back, and stays put in a site that has nothing so old."""
    wanted = site.settings.expired_before(now)
    older = select(sources.c.id).where(
        sources.c.site_id == site.id, sources.c.has_positions, sources.c.oldest < wanted
    )
    return wanted if wanted > site.cut and db.scalar(older.limit(1)) else site.cut


def swept(db: Connection, site_id: int) -> Micros:
    return int(db.scalar(select(sites.c.swept).where(sites.c.id == site_id)) or 0)


def note(db: Connection, site_id: int, **instants: Micros) -> None:
    db.execute(update(sites).where(sites.c.id == site_id).values(**instants))


def first_position(db: Connection, track_id: int, since: Micros, until: Micros) -> Micros | None:
    sql = """SELECT micros(time) FROM positions
             WHERE track_id = %(id)s::bigint AND time BETWEEN %(since)s AND %(until)s
             ORDER BY time LIMIT 1"""
    found = run(db, sql, id=track_id, since=to_datetime(since), until=to_datetime(until))
    return next((time for (time,) in found), None)


def drop_chunks(db: Connection) -> None:
    """On TimescaleDB, drop the chunks of positions that no site needs. `db` is in no transaction.

    Writers are held back meanwhile, or an import could land in a chunk that is about to go. If
    they cannot be stopped at once, the chunks wait for another day and their rows are deleted.
    """
    with suppress(LockNotAvailable), db.begin():
        if not catalog.has_timescale(db):
            return
        older = f"'positions', older_than => ({_NEEDED_FROM})"
        if run(db, f"SELECT show_chunks({older})").rowcount:
            run(db, "SET LOCAL lock_timeout = '200ms'")
            run(db, "LOCK TABLE ONLY positions IN SHARE MODE")
            run(db, f"SELECT drop_chunks({older})")
