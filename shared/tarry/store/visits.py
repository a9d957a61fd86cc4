"""The projection of visits."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection

from tarry.domain.times import DAY, HOUR, MINUTE, Micros, Span, to_datetime
from tarry.domain.visits import Leg, Visit, VisitKey
from tarry.store.database import Statement, array, arrays, as_json, run, run_together
from tarry.store.events import Badge
from tarry.store.timescale import marking_stale

_LONGEST = [MINUTE, HOUR, 3 * DAY, 200 * 365 * DAY]
"""How long a visit of each scale can be. Each scale costs every search one more probe."""

_FEW_ZONES = 4
_COLUMNS = "zone_id, source_id, kind, class, micros(start), micros(until), open, lost, legs"
_LEGS = msgspec.json.Decoder(tuple[Leg, ...])

Question = tuple[int, Micros, Micros]
"""The id of a zone or of a track, and a span that includes both its ends."""


def under_way(column: Literal["zone_id", "track_id"], id_: str, first: str, last: str) -> str:
    """SQL for the visits of one zone or track that overlap a span. The arguments are SQL too."""
    return f"""
        SELECT * FROM visits
        WHERE {column} = {id_} AND scale = 0 AND until >= instant({first})
          AND start BETWEEN instant({first} - {_LONGEST[0]}) AND instant({last})
        UNION ALL
        SELECT found.*
        FROM unnest('{array(_LONGEST[1:])}'::bigint[]) WITH ORDINALITY AS scales (longest, level),
        LATERAL (
            SELECT * FROM visits
            WHERE {column} = {id_} AND scale > 0 AND scale = level::smallint
              AND until >= instant({first})
              AND start BETWEEN instant({first} - longest) AND instant({last}) OFFSET 0) AS found
    """


def _answer(column: Literal["zone_id", "track_id"]) -> str:
    return f"""
        SELECT {_COLUMNS}
        FROM unnest(%(id)s::bigint[], %(first)s::bigint[], %(last)s::bigint[])
             AS _ (id, first, last),
        LATERAL ({under_way(column, "id", "first", "last")}) AS found"""


def in_zones(db: Connection, questions: Sequence[Question]) -> list[Visit]:
    return _visits(run(db, _answer("zone_id"), **arrays(questions, "id", "first", "last")))


def of_tracks(db: Connection, questions: Sequence[Question]) -> list[Visit]:
    """With any that the tracks continued at those times, and perhaps some twice."""
    sql = f"""{_answer("track_id")}
        UNION ALL SELECT {_COLUMNS} FROM visits
        WHERE joined && %(id)s::bigint[] AND until >= %(earliest)s AND start <= %(latest)s"""
    return _visits(
        run(
            db,
            sql,
            **arrays(questions, "id", "first", "last"),
            earliest=to_datetime(min(first for _, first, _ in questions)),
            latest=to_datetime(max(last for _, _, last in questions)),
        )
    )


def of_badges(db: Connection, badges: Sequence[Badge], spans: Sequence[Span]) -> list[Visit]:
    """Each badge's touches from its `first` to its `last`, and its stays that start in its span."""
    # The sums keep the planner off the zone's index, where it would read every badge's visits.
    sql = f"""
        SELECT {_COLUMNS}
        FROM unnest(%(zone)s::int[], %(track)s::bigint[], %(first)s::bigint[], %(last)s::bigint[],
                    %(low)s::bigint[], %(high)s::bigint[])
             AS _ (zone, track, first, last, low, high),
        LATERAL (
            SELECT * FROM visits
            WHERE track_id = track AND zone_id + 0 = zone AND kind = 'touch'
              AND start >= %(earliest)s AND start BETWEEN instant(first) AND instant(last)
            UNION ALL
            SELECT * FROM visits
            WHERE track_id = track AND zone_id + 0 = zone AND kind = 'stay'
              AND start >= %(earliest)s AND start BETWEEN instant(low) AND instant(high)
            OFFSET 0) AS found"""
    return _visits(
        run(
            db,
            sql,
            **arrays(badges, "zone", "track", "first", "last"),
            **arrays(spans, "low", "high"),
            earliest=to_datetime(min(spans)[0]),
        )
    )


def still_open(db: Connection, source_id: int) -> list[Visit]:
    sql = f"SELECT {_COLUMNS} FROM visits WHERE open AND source_id = %(id)s::int"
    return _visits(run(db, sql, id=source_id))


def tracks_inside(db: Connection, source_ids: Collection[int]) -> int:
    sql = """SELECT count(DISTINCT track_id) FROM visits
             WHERE open AND kind = 'track' AND source_id = ANY(%(sources)s::int[])"""
    return int(run(db, sql, sources=array(source_ids)).fetchall()[0][0])


def first_of(db: Connection, zone_id: int, track_id: int) -> Visit | None:
    sql = f"""SELECT {_COLUMNS} FROM visits
              WHERE track_id = %(track)s::bigint AND zone_id = %(zone)s::int
              ORDER BY start, kind LIMIT 1"""
    return next(iter(_visits(run(db, sql, track=track_id, zone=zone_id))), None)


def first_starts(db: Connection, zone_ids: Collection[int]) -> dict[int, Micros]:
    """When each zone that has had a visit had its first."""
    sql = """SELECT zone, micros(start) FROM unnest(%(zones)s::int[]) AS zone,
             LATERAL (SELECT start FROM visits WHERE zone_id = zone ORDER BY start LIMIT 1) AS _"""
    return dict(run(db, sql, zones=array(zone_ids)).fetchall())


def page(
    db: Connection,
    zone_ids: Collection[int],
    span: Span,
    class_: str | None,
    after: VisitKey | None,
    limit: int,
) -> list[Visit]:
    """Those that start in [start, end), in order of their start."""
    zone_id, track_id, start, kind = after or (0, 0, span[0] - 1, "")

    def of_each_zone(where: str, most: str) -> str:
        return f"""unnest(%(zones)s::int[]) AS zone, LATERAL (
            SELECT * FROM visits
            WHERE zone_id = zone AND start >= %(first)s AND start < %(end)s AND {where}
              AND (%(class_)s::text IS NULL OR class = %(class_)s)
              AND (start, zone_id, track_id, kind)
                  > (%(start)s, %(zone)s::int, %(track)s::bigint, %(kind)s::text)
            ORDER BY start, track_id, kind LIMIT {most}) AS found"""

    # A few of each zone's show by when the page is full, so not every zone is read for a whole one.
    full_by = f"""SELECT start FROM {of_each_zone("true", "%(few)s")}
                  ORDER BY start OFFSET %(limit)s LIMIT 1"""
    in_time = f"start <= coalesce(({full_by}), %(end)s)" if len(zone_ids) > _FEW_ZONES else "true"
    sql = f"""SELECT {_COLUMNS} FROM {of_each_zone(in_time, "%(limit)s")}
              ORDER BY start, zone_id, track_id, kind LIMIT %(limit)s"""
    return _visits(
        run(
            db,
            sql,
            zones=array(zone_ids),
            first=to_datetime(max(span[0], start)),
            end=to_datetime(span[1]),
            class_=class_,
            start=to_datetime(start),
            zone=zone_id,
            track=track_id,
            kind=kind,
            limit=limit,
            few=_FEW_ZONES * limit // (len(zone_ids) + 1) + 1,
        )
    )


def lengths(db: Connection, zone_id: int, class_: str | None, span: Span) -> list[list[Any]]:
    """Two columns: the sorted starts, and the seconds that each lasted, NaN where unknown."""
    sql = """
        SELECT array_agg(micros(start) ORDER BY start),
               array_agg(CASE WHEN kind = 'stay' AND (lost OR open) THEN 'NaN'
                              ELSE date_part('epoch', until - start) END ORDER BY start)
        FROM visits WHERE zone_id = %(zone)s::int AND start >= %(start)s AND start < %(end)s
          AND (%(class_)s::text IS NULL OR class = %(class_)s)"""
    start, end = map(to_datetime, span)
    columns = run(db, sql, zone=zone_id, class_=class_, start=start, end=end).fetchall()[0]
    return [column or [] for column in columns]


def save(
    db: Connection,
    site_id: int,
    kept: Collection[Visit],
    gone: Collection[VisitKey],
    *also: Statement,
) -> None:
    if gone:
        run(
            db,
            """DELETE FROM visits
               USING json_to_recordset(%(rows)s::json) AS old (z int, t bigint, s bigint, k text)
               WHERE (track_id, start, zone_id, kind) = (t, instant(s), z, k)
                 AND start BETWEEN %(earliest)s AND %(latest)s""",
            rows=as_json([dict(zip("ztsk", key, strict=True)) for key in gone]),
            earliest=to_datetime(min(key[2] for key in gone)),
            latest=to_datetime(max(key[2] for key in gone)),
        )
    if hours := {v.start // HOUR for v in kept} | {key[2] // HOUR for key in gone}:
        stored = Statement(_SAVE, {"visits": as_json([_row(visit) for visit in kept])})
        stale = Statement(_MARK_STALE, {"site": site_id, "hours": array(h * HOUR for h in hours)})
        also = (stored, stale, *also)
    run_together(db, *also)


_SAVE = """
    INSERT INTO visits
    SELECT track_id, instant(start), instant(until), zone_id, source_id, scale, open, lost,
           kind, class_, joined, legs
    FROM json_to_recordset(%(visits)s::json) AS _ (
        track_id bigint, start bigint, until bigint, zone_id int, source_id int,
        scale smallint, open bool, lost bool, kind text, class_ text, joined bigint[], legs text)
    ON CONFLICT (track_id, start, zone_id, kind) DO UPDATE
    SET (until, source_id, scale, open, lost, class, joined, legs) = (
        excluded.until, excluded.source_id, excluded.scale, excluded.open, excluded.lost,
        excluded.class, excluded.joined, excluded.legs)
"""

_MARK_STALE = marking_stale("SELECT instant(unnest(%(hours)s::bigint[]))")


class _Row(msgspec.Struct, omit_defaults=True, gc=False):
    track_id: int
    start: Micros
    until: Micros
    zone_id: int
    source_id: int
    scale: int
    open: bool
    lost: bool
    kind: str
    legs: tuple[Leg, ...]
    class_: str | None = None
    joined: list[int] | None = None


def _row(v: Visit) -> _Row:
    scale = bisect_left(_LONGEST, v.until - v.start)
    joined = [leg.track_id for leg in v.legs[1:]] if len(v.legs) > 1 else None
    head = (v.legs[0].track_id, v.start, v.until, v.zone_id, v.source_id)
    return _Row(*head, scale, v.open, v.lost, v.kind, v.legs, v.class_, joined)


def _visits(rows: Iterable[tuple[Any, ...]]) -> list[Visit]:
    return [
        Visit(zone_id, source_id, kind, class_, start, until, open_, lost, _LEGS.decode(legs))
        for zone_id, source_id, kind, class_, start, until, open_, lost, legs in rows
    ]
