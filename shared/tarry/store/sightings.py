"""Reads the log for people to look at. No read here grows with the length of the log."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from psycopg.errors import LockNotAvailable, UndefinedTable
from sqlalchemy import Connection, Engine

from tarry.domain.heat import Sample
from tarry.domain.times import SECOND, Micros, Span, merge_spans, to_datetime
from tarry.store import visits
from tarry.store.database import array, arrays, as_json, run

_BIN = "date_bin('1 s', time, 'epoch')"
_SOURCE = "(track_id >> 32)::int"


class Path(NamedTuple):
    """Some of one track's positions, in order of time."""

    source_id: int
    track: str
    class_: str | None
    times: list[Micros]
    x: list[float]
    y: list[float]


_AS_PATH = """max(class), array_agg(micros(time) ORDER BY time),
              array_agg(x ORDER BY time), array_agg(y ORDER BY time)"""


def index_new_positions(engine: Engine) -> None:
    """A vacuum does this too, but until then every search by time reads all the new rows.

    Readers do it, so it costs nothing while nobody looks. TimescaleDB has an index for each chunk.
    """
    with engine.begin() as db:
        sql = """SELECT oid FROM pg_class JOIN pg_index ON indexrelid = oid
                 WHERE relname ~ 'positions_by_second$' AND pg_has_role(relowner, 'USAGE')
                   AND pg_stat_get_ins_since_vacuum(indrelid) > 1000"""
        indexes = run(db, sql).fetchall()
    for (index,) in indexes:
        # Whoever holds the lock is doing the same, and a vacuum would be cancelled by a long wait.
        # A chunk may also have been dropped meanwhile.
        with suppress(LockNotAvailable, UndefinedTable), engine.begin() as db:
            run(db, "SET LOCAL lock_timeout = '10ms'")
            run(db, "SELECT brin_summarize_new_values(%(index)s::oid)", index=index)


def _by_time(db: Connection, start: str, end: str) -> str:
    """SQL for the positions in [start, end), which are SQL too."""
    # The planner cannot tell how well the log is sorted. It would often rather read all of it, or
    # probe the B-tree once for every track there has been. A block range index has no tuple cost.
    run(db, "SET LOCAL enable_seqscan = off")
    run(db, "SET LOCAL cpu_index_tuple_cost = 1e6")
    return f"""
        SELECT * FROM positions
        WHERE {_BIN} > instant({start}) - interval '1 s' AND {_BIN} < instant({end})
          AND time >= instant({start}) AND time < instant({end})"""


def recent(db: Connection, moments: Mapping[int, Micros], within: Micros, limit: int) -> list[Path]:
    """The tracks of each source just before its moment, with their last position of each second."""
    found: list[Path] = []
    for start, end in merge_spans((at - within, at + 1) for at in moments.values()):
        rows = run(
            db,
            f"""SELECT source, (SELECT name FROM tracks WHERE id = track_id), {_AS_PATH}
                FROM (SELECT DISTINCT ON (track_id, {_BIN}) *
                      FROM ({_by_time(db, "%(start)s::bigint", "%(end)s::bigint")} OFFSET 0) AS log
                      JOIN unnest(%(source)s::int[], %(at)s::bigint[]) AS _ (source, at)
                        ON source = {_SOURCE}
                      WHERE time BETWEEN instant(at - %(within)s::bigint) AND instant(at)
                      ORDER BY track_id, {_BIN}, time DESC) AS seconds
                GROUP BY source, track_id ORDER BY track_id LIMIT %(limit)s""",
            **arrays(moments.items(), "source", "at"),
            start=start,
            end=end,
            within=within,
            limit=limit - len(found),
        )
        found += map(Path._make, rows)
    return found


def sample(
    db: Connection, source_ids: Collection[int], spans: Sequence[Span], limit: int
) -> list[Sample]:
    """Up to `limit` positions of each span: all of them, or all those of a shorter time in it.

    Just the first that were stored would not do, since one request's rows are in order of track.
    """
    samples, asked = [], [(start, end, end) for start, end in spans]
    while asked:
        found, asked = _some_of_each(db, source_ids, asked, limit), []
        for start, stop, end, earliest, latest, packed in found:
            points = np.frombuffer(packed, ">f8").astype(np.float64).reshape(-1, 2)
            if len(points) < limit or stop - start <= SECOND:
                samples.append(Sample(points, (end - start) / (stop - start)))
            else:
                length = max((latest - earliest) // 3, SECOND)
                asked.append((earliest, min(earliest + length, end), end))
    return samples


def _some_of_each(
    db: Connection, source_ids: Collection[int], asked: Sequence[tuple[int, int, int]], limit: int
) -> list[tuple[Micros, Micros, Micros, Micros, Micros, bytes]]:
    sql = f"""
        SELECT * FROM unnest(%(start)s::bigint[], %(stop)s::bigint[], %(end)s::bigint[])
                      AS _ (start, stop, "end"),
        LATERAL (SELECT micros(min(time)) AS earliest, micros(max(time)) AS latest,
                        string_agg(float8send(x) || float8send(y), '') AS packed
                 FROM ({_by_time(db, "start", "stop")}
                       AND {_SOURCE} = ANY(%(sources)s::int[]) LIMIT {limit}) AS log) AS found
        WHERE packed IS NOT NULL"""
    columns = arrays(asked, "start", "stop", "end")
    return run(db, sql, **columns, sources=array(source_ids)).fetchall()


def paths(
    db: Connection,
    source_ids: Collection[int],
    names: Collection[str],
    span: Span,
    step: Micros,
    limit: int,
) -> list[Path]:
    """Each named track's first position in each step of the span."""
    rows = run(
        db,
        f"""SELECT scope, name, {_AS_PATH}
            FROM (SELECT * FROM tracks
                  WHERE scope = ANY(%(sources)s::int[])
                    AND name = ANY(ARRAY(SELECT json_array_elements_text(%(names)s::json)))
                    AND (SELECT true FROM positions WHERE track_id = id
                         AND time >= %(earliest)s AND time < %(latest)s LIMIT 1)
                  ORDER BY id LIMIT %(limit)s) AS named,
                 generate_series(%(start)s::bigint, %(end)s::bigint - 1, %(step)s::bigint) AS at,
            LATERAL (SELECT * FROM positions
                     WHERE track_id = id AND time >= %(earliest)s AND time < %(latest)s
                       AND time >= instant(at) AND time < instant(at + %(step)s::bigint)
                     ORDER BY time LIMIT 1) AS found
            GROUP BY scope, name ORDER BY scope, name""",
        sources=array(source_ids),
        names=as_json(list(names)),
        start=span[0],
        end=span[1],
        earliest=to_datetime(span[0]),
        latest=to_datetime(span[1]),
        step=step,
        limit=limit,
    )
    return list(map(Path._make, rows))


def occupancy(
    db: Connection, zone_ids: Collection[int], source_ids: Collection[int], at: Micros
) -> dict[int, int]:
    """How many visits are under way in each zone that has any. A lost stay has no known end."""
    sql = f"""
        SELECT zone_id, count(*) FROM (
            SELECT zone_id FROM unnest(%(zones)s::int[]) AS zone,
            LATERAL ({visits.under_way("zone_id", "zone", *["%(at)s::bigint"] * 2)}) AS found
            WHERE NOT open AND CASE WHEN lost THEN kind = 'track' ELSE until > instant(%(at)s) END
            UNION ALL
            SELECT zone_id FROM visits
            WHERE open AND source_id = ANY(%(sources)s::int[]) AND start <= instant(%(at)s)
        ) AS inside GROUP BY zone_id"""
    return dict(run(db, sql, zones=array(zone_ids), sources=array(source_ids), at=at).fetchall())
