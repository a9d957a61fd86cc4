"""How far behind the whole installation is. Any service can tell, so one that is down is seen."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection

from tarry.store.database import run
from tarry.store.feed import END

_MOST_COUNTED = 10_000


class Reading(NamedTuple):
    name: str
    meaning: str
    labels: list[str]
    rows: list[tuple[Any, ...]]
    """The labels' values, then the number."""


def _seconds(interval: str) -> str:
    return f"greatest(date_part('epoch', {interval}), 0)"


# No label is a source's name: any key that may post can make up new ones.
_BY_SITE = "FROM sites JOIN sources ON site_id = sites.id AND NOT deleted"
_UNFINISHED = """FROM unnest(ARRAY['queued', 'running']) AS _ (status)
                 LEFT JOIN (SELECT * FROM jobs WHERE status IN ('queued', 'running')) AS jobs
                 USING (status) GROUP BY 1"""
# By the index that suits each webhook, as in `feed`. A receiver may have been gone for a year.
_UNSENT = f"""FROM webhooks LEFT JOIN LATERAL (
        (SELECT stored_at FROM feed WHERE sites IS NULL AND id > after
         ORDER BY id LIMIT {_MOST_COUNTED})
        UNION ALL
        SELECT stored_at FROM unnest(sites) AS name, LATERAL (
            SELECT * FROM feed WHERE (site, id) > (name, after) AND (site, id) <= (name, {END})
            ORDER BY site, id LIMIT {_MOST_COUNTED}) AS found
    ) AS unsent ON true GROUP BY 1"""

# Each with its meaning, and a query whose last column is the number and whose others are labels.
_GAUGES = {
    "event_age_seconds": (
        "How far the site's newest event is behind the clock.",
        f"""SELECT sites.name AS site, {_seconds("now() - max(newest)")}
            {_BY_SITE} WHERE newest IS NOT NULL GROUP BY 1""",
    ),
    "event_lag_seconds": (
        "How old its newest event was on arrival, for the worst source of the last minute.",
        f"""SELECT sites.name AS site, {_seconds("max(newest_arrived - newest)")}
            {_BY_SITE} WHERE newest_arrived > now() - interval '1 minute' GROUP BY 1""",
    ),
    "silent_sources": (
        "Sources that are past their heartbeat.",
        f"SELECT sites.name AS site, count(*) FILTER (WHERE silent) {_BY_SITE} GROUP BY 1",
    ),
    "deadline_overdue_seconds": (
        "How long ago the oldest unmet deadline passed.",
        f"SELECT {_seconds('now() - min(wake_at)')} FROM site_states",
    ),
    "open_alerts": (
        "Alerts that nobody has acknowledged or closed.",
        """SELECT name AS site, severity, number FROM sites, LATERAL (
               SELECT severity, count(*) AS number FROM alerts
               WHERE site_id = sites.id AND status = 'open' GROUP BY 1) AS counted""",
    ),
    "feed_last_id": (
        "The id of the feed's newest record, which rises with each change to an alert.",
        "SELECT coalesce(max(id), 0) FROM feed",
    ),
    "unfinished_jobs": ("Jobs that wait or run.", f"SELECT status, count(id) {_UNFINISHED}"),
    "job_age_seconds": (
        "Since the oldest unfinished job was asked for.",
        f"SELECT status, {_seconds('now() - min(created_at)')} {_UNFINISHED}",
    ),
    "finished_jobs": (
        "Jobs that ended in the last 24 hours.",
        """SELECT kind, status, count(*) FROM jobs
           WHERE finished_at > now() - interval '24 hours' GROUP BY 1, 2""",
    ),
    "webhook_backlog": (
        f"Records that are yet to be sent. Counting stops at {_MOST_COUNTED}.",
        f"SELECT id::text AS webhook, least(count(stored_at), {_MOST_COUNTED}) {_UNSENT}",
    ),
    "webhook_lag_seconds": (
        "How long the oldest of those has waited.",
        f"SELECT id::text AS webhook, {_seconds('now() - min(stored_at)')} {_UNSENT}",
    ),
    "webhook_refused_records": (
        "Records that the receiver keeps refusing.",
        """SELECT id::text AS webhook, count(record_id)
           FROM webhooks LEFT JOIN refused_records ON webhook_id = id GROUP BY 1""",
    ),
}


def read(db: Connection) -> Iterator[Reading]:
    run(db, "SET LOCAL statement_timeout = '2s'")
    for name, (meaning, sql) in _GAUGES.items():
        cursor = run(db, sql)
        labels = [column.name for column in cursor.description or ()][:-1]
        yield Reading(name, meaning, labels, cursor.fetchall())
