"""Window metrics, read from the tallies per minute.

On TimescaleDB those are a continuous aggregate, which shows a late change only after a refresh.
So each write also marks the hours that it touched as stale, in its own transaction. A read takes
stale hours from the visits themselves, and a mark goes only once a refresh has seen its change.
"""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, Engine

from tarry.domain.metrics import Busy, Metric, Minutes, occupation_values, visit_values
from tarry.domain.samples import Floats
from tarry.domain.times import DAY, HOUR, merge_spans, to_datetime
from tarry.domain.windows import Window
from tarry.store import locks, timescale, visits
from tarry.store.database import arrays, run

_OF_SERIES = "zone_id = %(zone)s::int AND (%(class_)s::text IS NULL OR class = %(class_)s)"
_IN_SPAN = f"{_OF_SERIES} AND start >= %(start)s AND start < %(end)s"

_FROM_AGGREGATE = f"""
    WITH stale AS (
        SELECT hour FROM stale_hours WHERE site_id = %(site)s::int
          AND hour > %(start)s - interval '1 hour' AND hour < %(end)s)
    SELECT * FROM {timescale.AGGREGATE}
    WHERE {_OF_SERIES} AND minute >= %(start)s AND minute < %(end)s
      AND date_bin('1 hour', minute, 'epoch') NOT IN (SELECT hour FROM stale)
    UNION ALL
    SELECT fresh.* FROM stale, LATERAL (
        {timescale.tallies(f"{_IN_SPAN} AND start >= hour AND start < hour + interval '1 hour'")}
    ) AS fresh
"""

_MINUTES = """
    SELECT array_agg(micros(minute)), array_agg(visits), array_agg(timed),
           array_agg(coalesce(date_part('epoch', total) * 1e6::float8, 0)::bigint),
           array_agg(coalesce(date_part('epoch', longest) * 1e6::float8, 0)::bigint)
    FROM (SELECT * FROM ({tallies}) AS tallies ORDER BY minute) AS sorted
"""

_BUSY = f"""
    SELECT array_agg(micros(lower(span))), array_agg(micros(upper(span)))
    FROM unnest((
        SELECT range_agg(busy) FROM (
            SELECT busy FROM ({{tallies}}) AS tallies
            UNION ALL
            SELECT tstzmultirange(tstzrange(start, until)) FROM ({{begun_earlier}}) AS earlier
            WHERE {_OF_SERIES} AND NOT (lost AND kind = 'stay')) AS spans)) AS span
"""


def values(
    db: Connection,
    site_id: int,
    zone_id: int,
    class_: str | None,
    metric: Metric,
    windows: Sequence[Window],
) -> Floats:
    """One for each of the windows, which are in order of time."""
    if not windows:
        return np.zeros(0)
    tallies = _FROM_AGGREGATE if timescale.has_aggregate(db) else timescale.tallies(_IN_SPAN)
    begun_earlier = visits.under_way("zone_id", "%(zone)s::int", *["%(first)s::bigint"] * 2)
    sql = _BUSY if metric == "occupation" else _MINUTES
    row = run(
        db,
        sql.format(tallies=tallies, begun_earlier=begun_earlier),
        site=site_id,
        zone=zone_id,
        class_=class_,
        first=windows[0].start,
        start=to_datetime(windows[0].start),
        end=to_datetime(windows[-1].end),
    ).fetchall()[0]
    columns = [np.array(column or [], np.int64) for column in row]
    if metric == "occupation":
        return occupation_values(Busy(*columns), windows)
    return visit_values(metric, Minutes(*columns), windows)


def refresh(engine: Engine) -> None:
    """Bring the continuous aggregate, if there is one, up to date with the hours that are over."""
    autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")
    with autocommit.connect() as db, locks.attempt(db, locks.Lock.AGGREGATES) as ours, db.begin():
        if not ours or not timescale.has_aggregate(db):
            return
        sql = """SELECT site_id, micros(hour), revision FROM stale_hours
                 WHERE hour < now() - interval '1 hour'"""
        marks = run(db, sql).fetchall()
        for span in merge_spans(((hour, hour + HOUR) for _, hour, _ in marks), gap=DAY):
            start, end = (to_datetime(instant).isoformat() for instant in span)
            call = f"CALL refresh_continuous_aggregate('{timescale.AGGREGATE}', '{start}', '{end}')"
            db.exec_driver_sql(call)
        if marks:
            # A mark that was renewed meanwhile stays. One that a writer holds is about to be.
            run(
                db,
                """DELETE FROM stale_hours WHERE (site_id, hour) IN (
                       SELECT site_id, hour FROM stale_hours
                       JOIN unnest(%(site)s::int[], %(hour)s::bigint[], %(revision)s::bigint[])
                            AS seen (site, at, number)
                         ON (site_id, hour, revision) = (site, instant(at), number)
                       FOR UPDATE OF stale_hours SKIP LOCKED)""",
                **arrays(marks, "site", "hour", "revision"),
            )
