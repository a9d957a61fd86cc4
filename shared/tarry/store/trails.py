"""Reads the log of positions by time, for movement rules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from tarry.domain.samples import Ints, Samples
from tarry.domain.times import Micros, Span, to_datetime
from tarry.store.database import arrays, run
from tarry.store.positions import AS_COLUMNS, as_samples, unpack

CHUNK = 200_000

Ids = tuple[int, int]
"""Of tracks: the first, and the one after the last."""


def _select(where: str, moments_only: bool) -> str:
    if not moments_only:
        return f"SELECT * FROM positions WHERE {where} ORDER BY track_id, time"
    return f"""
        SELECT * FROM (SELECT *, lag(track_id) OVER log AS track_before,
                              lag(time) OVER log AS time_before
                       FROM positions WHERE {where}
                       WINDOW log AS (ORDER BY track_id, time)) AS sample
        WHERE track_before IS DISTINCT FROM track_id
           OR time_before < date_bin('1 s', time, 'epoch')
        ORDER BY track_id, time"""


def chunks(
    reading: Callable[[], AbstractContextManager[Connection]],
    ids: Ids,
    span: Span,
    moments_only: bool = False,
) -> Iterator[Samples]:
    """The samples in [start, end), in order of track and time. None is empty.

    The index leads with the track, so those with nothing in the span are skipped over in it.
    """
    where = """track_id >= %(first)s::bigint AND track_id < %(stop)s::bigint
               AND time >= %(start)s AND time < %(end)s"""
    sql = f"SELECT {AS_COLUMNS} FROM ({_select(where, moments_only)} LIMIT {CHUNK}) AS found"
    (first, stop), end = ids, to_datetime(span[1])
    cut_at: Micros | None = None
    while first < stop:
        # A track that a chunk has cut short is finished alone, from where it was cut.
        until, start = (stop, span[0]) if cut_at is None else (first + 1, cut_at + 1)
        with reading() as db:
            found = run(db, sql, first=first, stop=until, start=to_datetime(start), end=end)
            samples = as_samples(found.fetchall()[0])
        if samples.size:
            yield samples
        if samples.size == CHUNK:
            first, cut_at = int(samples.track_id[-1]), int(samples.time[-1])
        else:
            first, cut_at = until, None


def moments(db: Connection, asked: Sequence[tuple[int, Micros, Micros]]) -> tuple[Samples, Ints]:
    """Those of each track in [start, end), and for each the index of the question it answers."""
    where = """track_id = id AND time >= instant(start) AND time < instant("end")
               AND time BETWEEN %(earliest)s AND %(latest)s"""
    *columns, answers = run(
        db,
        f"""SELECT {AS_COLUMNS}, array_send(array_agg(place - 1))
            FROM unnest(%(id)s::bigint[], %(start)s::bigint[], %(end)s::bigint[])
                 WITH ORDINALITY AS _ (id, start, "end", place),
            LATERAL ({_select(where, moments_only=True)}) AS found""",
        **arrays(asked, "id", "start", "end"),
        # Bounds that hold for all questions let TimescaleDB leave most chunks out of the plan.
        earliest=to_datetime(min(each[1] for each in asked)),
        latest=to_datetime(max(each[2] for each in asked)),
    ).fetchall()[0]
    return as_samples(columns), unpack(answers, "i8")


def next_activity(db: Connection, site_id: int, since: Micros) -> Micros | None:
    """The site has no event from `since` until this."""
    sql = """SELECT micros(min(quarter)) FROM activity
             WHERE site_id = %(site)s AND quarter > %(since)s - interval '15 min'"""
    quarter: Micros | None = run(db, sql, site=site_id, since=to_datetime(since)).fetchall()[0][0]
    return None if quarter is None else max(quarter, since)
