"""A site's lock, and the counters by which a process knows whether its memory is current."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from tarry.domain.errors import NotFound
from tarry.domain.times import Micros
from tarry.store.database import Statement, run
from tarry.store.tables import site_states, sites

_REMEMBERED_WRITES = 32

_LEFT_TO_INGESTION = timedelta(milliseconds=150)
"""A busy site's own writes meet its deadlines. Another process's would cost it its memory."""

# A process that freezes while it holds a site's lock is cut off, so that the others can go on.
_UNLESS_FROZEN = "set_config('idle_in_transaction_session_timeout', '30s', true)"


class State(NamedTuple):
    site_id: int
    revision: int
    config_revision: int
    reach: list[Micros]
    """For each of the latest writes, newest first: how far back it changed any visit."""
    now: Micros
    """By the database's clock, which is the one that all copies of a service share."""


def read(db: Connection, site: str, lock: bool = False) -> State:
    """With `lock`, waits for the site's other writers and then keeps them waiting."""
    row = run(
        db,
        f"""WITH state AS (
                SELECT site_id, revision, config_revision, reach FROM site_states
                WHERE site_id = (SELECT id FROM sites WHERE name = %(site)s)
                {"FOR UPDATE" if lock else ""})
            SELECT *, micros(clock_timestamp()), {_UNLESS_FROZEN if lock else "NULL"} FROM state""",
        site=site,
    ).fetchone()
    if row is None:
        raise NotFound(f"There is no site {site!r}.")
    return State(*row[:-1])


def advancing(site_id: int, reach: Micros, wake_at: Micros | None) -> Statement:
    sql = f"""UPDATE site_states
              SET revision = revision + 1, wake_at = instant(%(wake_at)s::bigint),
                  reach = %(reach)s::bigint || reach[:{_REMEMBERED_WRITES - 1}]
              WHERE site_id = %(site)s::int"""
    return Statement(sql, {"site": site_id, "reach": reach, "wake_at": wake_at})


def reconfigure(db: Connection, site_id: int) -> None:
    """Have every process load the site afresh, and its deadlines worked out anew."""
    run(
        db,
        """WITH due AS (UPDATE sources SET due = 'epoch' WHERE site_id = %(site_id)s)
           UPDATE site_states SET config_revision = config_revision + 1, wake_at = now()
           WHERE site_id = %(site_id)s""",
        site_id=site_id,
    )


def awake(db: Connection) -> list[str]:
    """The sites with a deadline that has passed, and that no write has met soon after."""
    due = select(sites.c.name).join(site_states, site_states.c.site_id == sites.c.id)
    return list(db.scalars(due.where(site_states.c.wake_at < func.now() - _LEFT_TO_INGESTION)))
