"""The log of zone events."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from tarry.domain.stays import ZoneEvent
from tarry.domain.times import FOREVER, Micros, Span, to_datetime
from tarry.domain.zones import Zone
from tarry.store.database import array, arrays, driver, run

_COLUMNS = """zone_id, track_id, (SELECT name FROM tracks WHERE id = track_id), micros(time), type,
              source_id, class, history"""

# The `+ 0` keeps the planner off the indexes that start with a zone, which suit one zone only.
_ENTRIES = """zone_events WHERE track_id = track AND type = 'enter'
              AND zone_id + 0 = ANY(%(group)s::int[])
              AND time BETWEEN %(earliest)s AND %(latest)s"""


class Badge(NamedTuple):
    """One badge in one zone, from the first to the last of some of its events."""

    zone_id: int
    track_id: int
    first: Micros
    last: Micros


def append(db: Connection, events: Sequence[ZoneEvent]) -> None:
    sql = "COPY zone_events (zone_id, track_id, time, type, source_id, class, history) FROM STDIN"
    with driver(db).cursor().copy(sql) as copy:
        for e in events:
            time = to_datetime(e.time)
            copy.write_row((e.zone_id, e.track_id, time, e.type, e.source_id, e.class_, e.history))


def horizons(db: Connection, badges: Sequence[Badge]) -> list[Micros]:
    """For each, the first time after `last` from which its stays cannot depend on earlier events.

    An enter or an exit on its own leaves the badge inside or outside, whatever went before.
    Both at one time leave it as it was.
    """
    rows = run(
        db,
        """SELECT (SELECT micros(time) FROM zone_events
                   WHERE zone_id = zone AND track_id = track AND type IN ('enter', 'exit')
                     AND time > instant(last) AND time > %(earliest)s
                   GROUP BY time HAVING count(*) = 1 ORDER BY time LIMIT 1)
           FROM unnest(%(zone)s::int[], %(track)s::bigint[], %(first)s::bigint[],
                       %(last)s::bigint[])
                WITH ORDINALITY AS _ (zone, track, first, last, place) ORDER BY place""",
        **arrays(badges, "zone", "track", "first", "last"),
        earliest=to_datetime(min(badge.last for badge in badges)),
    )
    return [horizon or FOREVER for (horizon,) in rows]


def of_badges(db: Connection, badges: Sequence[Badge], until: Sequence[Micros]) -> list[ZoneEvent]:
    """Each badge's events from `first` to `last`, and its enters and exits on to `until`."""
    rows = run(
        db,
        f"""SELECT {_COLUMNS}
            FROM unnest(%(zone)s::int[], %(track)s::bigint[], %(first)s::bigint[],
                        %(last)s::bigint[], %(until)s::bigint[])
                 AS _ (zone, track, first, last, until),
            LATERAL (
                SELECT * FROM zone_events
                WHERE zone_id = zone AND track_id = track AND time >= %(earliest)s
                  AND time BETWEEN instant(first) AND instant(last)
                UNION ALL
                SELECT * FROM zone_events
                WHERE zone_id = zone AND track_id = track AND time >= %(earliest)s
                  AND time > instant(last) AND time <= instant(until) AND type IN ('enter', 'exit')
                OFFSET 0) AS found""",
        **arrays(
            ((*badge, end) for badge, end in zip(badges, until, strict=True)),
            *("zone", "track", "first", "last", "until"),
        ),
        earliest=to_datetime(min(badge.first for badge in badges)),
    )
    return [ZoneEvent(*row) for row in rows]


def entered(
    db: Connection, group: Sequence[Zone], spans: Sequence[tuple[int, Micros, Micros]]
) -> list[Badge]:
    """The zones of a group that each badge entered in its span, or last before it."""
    rows = run(
        db,
        f"""SELECT zone_id, track, first, last
            FROM unnest(%(track)s::bigint[], %(first)s::bigint[], %(last)s::bigint[])
                 AS _ (track, first, last),
            LATERAL (
                SELECT coalesce((SELECT time FROM {_ENTRIES} AND time < instant(first)
                                   AND time >= instant(first - %(longest)s::bigint)
                                 ORDER BY time DESC LIMIT 1), instant(first)) AS since
                OFFSET 0) AS before,
            LATERAL (SELECT DISTINCT zone_id FROM {_ENTRIES}
                       AND time BETWEEN since AND instant(last)) AS found""",
        **arrays(spans, "track", "first", "last"),
        **_of_group(group, min(span[1] for span in spans), max(span[2] for span in spans)),
    )
    return [Badge(*row) for row in rows]


def next_entries(
    db: Connection, group: Sequence[Zone], starts: Sequence[tuple[int, int, Micros]]
) -> list[tuple[int, int, Micros]]:
    """For a zone, a badge and a time: the same two, and its next entry elsewhere in the group."""
    times = [start[2] for start in starts]
    return run(
        db,
        f"""SELECT zone, track, micros(time)
            FROM unnest(%(zone)s::int[], %(track)s::bigint[], %(start)s::bigint[])
                 AS _ (zone, track, start),
            LATERAL (SELECT time FROM {_ENTRIES} AND zone_id <> zone AND time > instant(start)
                       AND time <= instant(start + %(longest)s::bigint)
                     ORDER BY time LIMIT 1) AS found""",
        **arrays(starts, "zone", "track", "start"),
        **_of_group(group, min(times), max(times)),
    ).fetchall()


def _of_group(group: Sequence[Zone], first: Micros, last: Micros) -> dict[str, object]:
    longest = max(zone.max_stay for zone in group)
    return {
        "group": array(zone.id for zone in group),
        "longest": longest,
        "earliest": to_datetime(first - longest),
        "latest": to_datetime(last + longest),
    }


def in_zone(db: Connection, zone_id: int, span: Span) -> list[ZoneEvent]:
    sql = f"""SELECT {_COLUMNS} FROM zone_events
              WHERE zone_id = %(zone)s::int AND time BETWEEN %(first)s AND %(last)s
                AND source_id > 0 ORDER BY time"""
    rows = run(db, sql, zone=zone_id, first=to_datetime(span[0]), last=to_datetime(span[1]))
    return [ZoneEvent(*row) for row in rows]


def walk(db: Connection, zone_id: int, track_id: int, after: Micros, limit: int) -> list[Badge]:
    """The badges of the zone's next `limit` events, in order of track and time."""
    rows = run(
        db,
        """SELECT %(zone)s::int, track_id, micros(min(time)), micros(max(time)) FROM (
               SELECT track_id, time FROM zone_events
               WHERE zone_id = %(zone)s::int AND (track_id, time) > (%(track)s::bigint, %(after)s)
               ORDER BY track_id, time LIMIT %(limit)s) AS found
           GROUP BY track_id ORDER BY track_id""",
        zone=zone_id,
        track=track_id,
        after=to_datetime(after),
        limit=limit,
    )
    return [Badge(*row) for row in rows]
