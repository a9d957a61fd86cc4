"""Reads the log for people to look at. No read here grows with the length of the log."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from psycopg.errors import LockNotAvailable, UndefinedTable
from sqlalchemy import Connection, Engine

from tarry.domain.heat import Sample
from tarry.domain.samples import Floats
from tarry.domain.times import SECOND, Micros, Span, merge_spans, to_datetime
from tarry.store import tracks, visits
from tarry.store.database import array, arrays, as_json, run

LONG_TRACK = 20_000
"""Positions."""

_BIN = "date_bin('1 s', time, 'epoch')"
_SOURCE = "(track_id >> 32)::int"
_PACKED = "string_agg(float8send(x) || float8send(y), '')"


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

    def seen(length: Micros) -> str:
        log = _by_time(db, f"%(start)s::bigint + {within - length}", "%(end)s::bigint")
        return f"""({log} OFFSET 0) AS log
                   JOIN unnest(%(source)s::int[], %(at)s::bigint[]) AS _ (source, at)
                     ON source = {_SOURCE}
                   WHERE time BETWEEN instant(at - {length}) AND instant(at)"""

    # The last second shows which ids are too high to be in the answer, and so need no sorting.
    sql = f"""
        SELECT source, (SELECT name FROM tracks WHERE id = track_id), {_AS_PATH}
        FROM (SELECT DISTINCT ON (track_id, {_BIN}) * FROM {seen(within)}
              AND (track_id >= (SELECT * FROM (SELECT DISTINCT track_id FROM {seen(SECOND)}) AS ids
                                ORDER BY 1 OFFSET %(limit)s LIMIT 1)) IS NOT TRUE
              ORDER BY track_id, {_BIN}, time DESC) AS seconds
        GROUP BY source, track_id ORDER BY track_id LIMIT %(limit)s"""
    found: list[Path] = []
    for start, end in merge_spans((at - within, at + 1) for at in moments.values()):
        sources = arrays(moments.items(), "source", "at")
        rows = run(db, sql, **sources, start=start, end=end, limit=limit - len(found))
        found += map(Path._make, rows)
    return found


def every_place(
    db: Connection, source_ids: Collection[int], span: Span, limit: int
) -> list[Sample] | None:
    """All of a span's positions, or None if there are `limit` of them, or as many tracks.

    It goes by track, since a search by time would read the positions of all busier sites too.
    """
    if sum(tracks.count(db, source_id) for source_id in source_ids) >= limit:
        return None
    # A bitmap would be made of the whole span before the limit could stop it.
    run(db, "SET LOCAL enable_seqscan = off")
    run(db, "SET LOCAL enable_bitmapscan = off")
    sql = f"""
        SELECT {_PACKED} FROM (
            SELECT x, y FROM unnest(%(sources)s::int[]) AS source,
            LATERAL (SELECT x, y FROM positions
                     WHERE track_id >= source::bigint << 32
                       AND track_id < (source + 1)::bigint << 32
                       AND time >= %(start)s AND time < %(end)s OFFSET 0) AS log
            LIMIT {limit}) AS found"""
    start, end = map(to_datetime, span)
    [(packed,)] = run(db, sql, sources=array(source_ids), start=start, end=end)
    run(db, "SET LOCAL enable_bitmapscan = on")
    if packed is None:
        return []
    points = _points(packed)
    return [Sample(points, 1)] if len(points) < limit else None


def sample(
    db: Connection, source_ids: Collection[int], spans: Sequence[Span], limit: int
) -> list[Sample]:
    """Up to `limit` positions of each span: all of them, or all those of a shorter time in it.

    Just the first that were stored would not do, since one request's rows are in order of track.
    So where even one second has too many, they are drawn by lot from all of it.
    """
    samples, asked = [], [(start, end, end) for start, end in spans]
    while asked:
        found, asked = _some_of_each(db, source_ids, asked, limit), []
        for start, stop, end, earliest, latest, packed in found:
            points, weight = _points(packed), (end - start) / (stop - start)
            if len(points) < limit:
                samples.append(Sample(points, weight))
            elif stop - start > SECOND:
                length = max((latest - earliest) // 3, SECOND)
                asked.append((earliest, min(earliest + length, end), end))
            else:
                whole = _some_of_each(db, source_ids, [(start, stop, end)], None)
                points = _points(whole[0][-1]) if whole else points
                drawn = np.random.default_rng(0).permutation(len(points))[:limit]
                samples.append(Sample(points[drawn], weight * len(points) / len(drawn)))
    return samples


def _some_of_each(
    db: Connection,
    source_ids: Collection[int],
    asked: Sequence[tuple[int, int, int]],
    limit: int | None,
) -> list[tuple[Micros, Micros, Micros, Micros, Micros, bytes]]:
    sql = f"""
        SELECT * FROM unnest(%(start)s::bigint[], %(stop)s::bigint[], %(end)s::bigint[])
                      AS _ (start, stop, "end"),
        LATERAL (SELECT micros(min(time)) AS earliest, micros(max(time)) AS latest,
                        {_PACKED} AS packed
                 FROM ({_by_time(db, "start", "stop")} AND {_SOURCE} = ANY(%(sources)s::int[])
                       LIMIT {limit or "ALL"}) AS log) AS found
        WHERE packed IS NOT NULL"""
    columns = arrays(asked, "start", "stop", "end")
    return run(db, sql, **columns, sources=array(source_ids)).fetchall()


def _points(packed: bytes) -> Floats:
    return np.frombuffer(packed, ">f8").astype(np.float64).reshape(-1, 2)


def paths(
    db: Connection,
    source_ids: Collection[int],
    names: Collection[str],
    span: Span,
    step: Micros,
    limit: int,
) -> list[Path]:
    """Each named track's first position in each step of the span.

    Only a very long track is probed at each step, since a probe of a compressed chunk is slow.
    """
    own = "FROM positions WHERE track_id = id AND time >= %(earliest)s AND time < %(latest)s"
    size = f"SELECT count(*) FROM (SELECT {own} LIMIT {LONG_TRACK}) AS _"
    rows = run(
        db,
        f"""SELECT scope, name, {_AS_PATH}
            FROM (SELECT * FROM (
                      SELECT *, ({size}) AS size FROM tracks
                      WHERE scope = ANY(%(sources)s::int[])
                        AND name = ANY(ARRAY(SELECT json_array_elements_text(%(names)s::json)))
                      ORDER BY id OFFSET 0) AS counted
                  WHERE size > 0 LIMIT %(limit)s) AS named,
            LATERAL (
                (SELECT DISTINCT ON (place) class, time, x, y FROM (
                     SELECT *, (micros(time) - %(start)s::bigint) / %(step)s::bigint AS place
                     {own} AND size < {LONG_TRACK}) AS whole
                 ORDER BY place, time)
                UNION ALL
                SELECT class, time, x, y
                FROM generate_series(%(start)s::bigint, %(last)s::bigint, %(step)s::bigint) AS at,
                LATERAL (SELECT * {own}
                           AND time >= instant(at) AND time < instant(at + %(step)s::bigint)
                         ORDER BY time LIMIT 1) AS first
                WHERE size = {LONG_TRACK} OFFSET 0) AS found
            GROUP BY scope, name ORDER BY scope, name""",
        sources=array(source_ids),
        names=as_json(list(names)),
        start=span[0],
        last=span[1] - 1,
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
