"""The running sums of movement windows.

Sums suit one model, so they are dropped whenever a site's configuration changes, and the time of
its newest event is noted as `summed_after`. A later window with no row is empty. An earlier one
is worked out from the log when it is needed, so a new model costs nothing for the days behind it.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection

from tarry.domain.scenes import Sums
from tarry.domain.times import Micros, Span, to_datetime
from tarry.store.database import array, as_json, driver, run

_COLUMNS = "rule, scene, micros(start), sums, sources, waiting"


class Key(NamedTuple):
    rule: str
    scene: int
    start: Micros


@dataclass(slots=True)
class Tally:
    sums: Sums | None
    """None if they must be worked out from the log."""
    sources: set[int] = field(default_factory=set)
    """Those that have added to it. It closes when all their clocks have passed its end."""
    waiting: bool = False
    """Whether it has live data that has yet to be judged."""


def restart(db: Connection, site_id: int, newest: Micros) -> None:
    """Windows that are waiting stay, so that they are still judged when they close."""
    run(
        db,
        """WITH judged AS (DELETE FROM scene_windows WHERE site_id = %(site)s AND NOT waiting),
                kept AS (UPDATE scene_windows SET sums = NULL WHERE site_id = %(site)s AND waiting)
           UPDATE sites SET summed_after = instant(%(newest)s::bigint) WHERE id = %(site)s""",
        site=site_id,
        newest=newest,
    )


def waiting(db: Connection, site_id: int) -> dict[Key, Tally]:
    sql = f"SELECT {_COLUMNS} FROM scene_windows WHERE site_id = %(site)s AND waiting"
    return _tallies(run(db, sql, site=site_id))


def get(db: Connection, site_id: int, keys: Collection[Key]) -> dict[Key, Tally]:
    sql = f"""SELECT found.*
              FROM json_to_recordset(%(keys)s::json) AS asked (rule text, scene int, start bigint),
              LATERAL (SELECT {_COLUMNS} FROM scene_windows
                       WHERE (site_id, rule, scene, start)
                           = (%(site)s, asked.rule, asked.scene, instant(asked.start))
                       OFFSET 0) AS found"""
    return _tallies(run(db, sql, site=site_id, keys=as_json([key._asdict() for key in keys])))


def sums(db: Connection, site_id: int, rule: str, scene: int, span: Span) -> dict[Micros, Sums]:
    sql = """SELECT micros(start), sums FROM scene_windows
             WHERE site_id = %(site)s AND rule = %(rule)s AND scene = %(scene)s
               AND start >= %(start)s AND start < %(end)s AND sums IS NOT NULL"""
    start, end = map(to_datetime, span)
    return dict(run(db, sql, site=site_id, rule=rule, scene=scene, start=start, end=end).fetchall())


def save(db: Connection, site_id: int, tallies: Mapping[Key, Tally]) -> None:
    sql = """INSERT INTO scene_windows VALUES (%s, %s, %s, instant(%s::bigint), %b, %s::int[], %s)
             ON CONFLICT (site_id, rule, scene, start) DO UPDATE
             SET (sums, sources, waiting) = (excluded.sums, excluded.sources, excluded.waiting)"""
    rows = [(site_id, *key, t.sums, array(t.sources), t.waiting) for key, t in tallies.items()]
    driver(db).cursor().executemany(sql, rows)


def _tallies(rows: Iterable[tuple[Any, ...]]) -> dict[Key, Tally]:
    return {Key(*row[:3]): Tally(row[3], set(row[4]), row[5]) for row in rows}
