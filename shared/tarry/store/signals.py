"""The log of trackers' signals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from tarry.domain.signals import Signal
from tarry.domain.times import Micros
from tarry.store.database import arrays, as_json, run


def append(db: Connection, signals: Iterable[tuple[int, Signal]]) -> dict[int, list[Signal]]:
    """Each comes with its track's id. Return, by that id, those that were not yet in the log."""
    added = run(
        db,
        """INSERT INTO signals
           SELECT track_id, instant(time), kind, successor
           FROM json_to_recordset(%(rows)s::json)
                AS _ (track_id bigint, time bigint, kind text, successor text)
           ON CONFLICT DO NOTHING RETURNING track_id, micros(time), kind, successor""",
        rows=as_json([{"track_id": id_, **signal._asdict()} for id_, signal in signals]),
    )
    found = defaultdict(list)
    for track_id, *signal in added:
        found[track_id].append(Signal(*signal))
    return found


def during(db: Connection, asked: Sequence[tuple[int, Micros, Micros]]) -> dict[int, list[Signal]]:
    """By the index of the question: a track's signals from one time to another, both included."""
    rows = run(
        db,
        """SELECT place - 1, micros(time), kind, successor
           FROM unnest(%(id)s::bigint[], %(first)s::bigint[], %(last)s::bigint[])
                WITH ORDINALITY AS _ (id, first, last, place),
           LATERAL (SELECT * FROM signals
                    WHERE track_id = id AND time BETWEEN instant(first) AND instant(last)
                    OFFSET 0) AS found""",
        **arrays(asked, "id", "first", "last"),
    )
    found = defaultdict(list)
    for index, *signal in rows:
        found[index].append(Signal(*signal))
    return found
