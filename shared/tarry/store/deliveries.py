"""What is due to each webhook, and how it went. All these times are by the database's clock."""

import math
from typing import NamedTuple

from sqlalchemy import Connection

from tarry.store import feed
from tarry.store.database import run

_AT_A_TIME = 100

_STATE = """
    SELECT sites, after, webhooks.failures, date_part('epoch', webhooks.retry_at - now()),
           record_id, refused.failures, date_part('epoch', refused.retry_at - now())
    FROM webhooks LEFT JOIN LATERAL (
        SELECT * FROM refused_records WHERE webhook_id = id ORDER BY retry_at LIMIT 1
    ) AS refused ON true
    WHERE id = %(id)s::uuid AND NOT disabled
"""


class Due(NamedTuple):
    entry: feed.Entry
    failures: int
    is_aside: bool = False


def due(db: Connection, webhook_id: str) -> tuple[list[Due], float]:
    """What to send now, in order, and otherwise the seconds until something is to be retried."""
    state = run(db, _STATE, id=webhook_id).fetchone()
    if state is None:
        return [], math.inf
    sites, after, failures, pause_s, aside_id, aside_failures, aside_pause_s = state
    if pause_s and pause_s > 0:
        return [], pause_s
    if entries := feed.read(db, sites, after, _AT_A_TIME):
        return [Due(entries[0], failures), *(Due(each, 0) for each in entries[1:])], 0
    if aside_id is None or aside_pause_s > 0:
        return [], math.inf if aside_id is None else aside_pause_s
    if entries := feed.read(db, None, aside_id - 1, 1, last=aside_id):
        return [Due(entries[0], aside_failures, is_aside=True)], 0
    _forget(db, webhook_id, aside_id)  # It has been erased from the feed.
    return [], 0


def delivered(db: Connection, webhook_id: str, sent: Due) -> bool:
    """Whether the webhook still exists."""
    # A crash that loses this only repeats a delivery, so the commit need not wait for the disk.
    sql = """UPDATE webhooks SET after = greatest(after, %(record)s), delivered_at = now(),
                                 failures = 0, retry_at = NULL
             WHERE id = %(id)s::uuid RETURNING set_config('synchronous_commit', 'off', true)"""
    exists = run(db, sql, id=webhook_id, record=sent.entry.id).rowcount > 0
    if sent.is_aside:
        _forget(db, webhook_id, sent.entry.id)
    return exists


def note_error(db: Connection, webhook_id: str, error: str, disable: bool) -> None:
    sql = """UPDATE webhooks SET (error, failed_at, disabled) = (%(error)s, now(), %(disable)s)
             WHERE id = %(id)s::uuid"""
    run(db, sql, id=webhook_id, error=error, disable=disable)


def back_off(db: Connection, webhook_id: str, seconds: float) -> None:
    """Send it nothing for that long."""
    sql = """UPDATE webhooks SET failures = failures + 1,
                                 retry_at = now() + make_interval(secs => %(seconds)s)
             WHERE id = %(id)s::uuid"""
    run(db, sql, id=webhook_id, seconds=seconds)


def set_aside(db: Connection, webhook_id: str, refused: Due, seconds: float) -> None:
    """Try this record again after that long, and go on with the others."""
    sql = """
        WITH passed AS (
            UPDATE webhooks SET (after, failures, retry_at) = (greatest(after, %(record)s), 0, NULL)
            WHERE id = %(id)s::uuid RETURNING id)
        INSERT INTO refused_records
        SELECT id, %(record)s, %(failures)s, now() + make_interval(secs => %(seconds)s) FROM passed
        ON CONFLICT (webhook_id, record_id) DO UPDATE
        SET (failures, retry_at) = (excluded.failures, excluded.retry_at)"""
    failures = refused.failures + 1
    run(db, sql, id=webhook_id, record=refused.entry.id, failures=failures, seconds=seconds)


def count_aside(db: Connection, webhook_id: str) -> int:
    sql = "SELECT count(*) FROM refused_records WHERE webhook_id = %(id)s::uuid"
    return int(run(db, sql, id=webhook_id).fetchall()[0][0])


def retry(db: Connection, webhook_id: str) -> None:
    """Make all that is pending due now."""
    for sql in (
        "UPDATE webhooks SET (disabled, retry_at) = (false, NULL) WHERE id = %(id)s::uuid",
        "UPDATE refused_records SET retry_at = now() WHERE webhook_id = %(id)s::uuid",
    ):
        run(db, sql, id=webhook_id)
    feed.wake_readers(db)


def _forget(db: Connection, webhook_id: str, record_id: int) -> None:
    sql = "DELETE FROM refused_records WHERE (webhook_id, record_id) = (%(id)s::uuid, %(record)s)"
    run(db, sql, id=webhook_id, record=record_id)
