"""Numbers for the ids that cameras and badges have, so that the log's rows stay small."""

from collections.abc import Collection
from typing import TypeVar

from sqlalchemy import Connection

from tarry.domain.samples import Ints
from tarry.store.database import array, as_json, run

_SCOPE_BITS = 32

_Ids = TypeVar("_Ids", int, Ints)


def badges(site_id: int) -> int:
    """The scope of a site's badges. That of a source's tracks is the source's id."""
    return -site_id


def id_range(scope: int) -> tuple[int, int]:
    return scope << _SCOPE_BITS, (scope + 1) << _SCOPE_BITS


def scope_of(track_id: _Ids) -> _Ids:
    return track_id >> _SCOPE_BITS


def number(db: Connection, scope: int, names: Collection[str]) -> list[tuple[str, int, bool]]:
    """Each name, its id, and whether that is new. The caller holds the site's lock."""
    first, stop = id_range(scope)
    return run(
        db,
        """WITH asked AS (
               SELECT value AS name, place,
                      (SELECT id FROM tracks WHERE scope = %(scope)s::int AND name = value) AS id
               FROM json_array_elements_text(%(names)s::json) WITH ORDINALITY AS _ (value, place)),
           added AS (
               INSERT INTO tracks
               SELECT row_number() OVER (ORDER BY place) + coalesce(
                          (SELECT max(id) FROM tracks
                           WHERE id >= %(first)s::bigint AND id < %(stop)s::bigint), %(first)s),
                      %(scope)s, name
               FROM asked WHERE id IS NULL RETURNING name, id)
           SELECT name, id, false FROM asked WHERE id IS NOT NULL
           UNION ALL SELECT name, id, true FROM added""",
        scope=scope,
        names=as_json(list(names)),
        first=first,
        stop=stop,
    ).fetchall()


def names(db: Connection, ids: Collection[int]) -> dict[int, str]:
    sql = "SELECT id, name FROM tracks WHERE id = ANY(%(ids)s::bigint[])"
    return dict(run(db, sql, ids=array(ids)).fetchall())


def count(db: Connection, scope: int) -> int:
    """Also the distance from the start of the scope's range to its last id."""
    first, stop = id_range(scope)
    sql = "SELECT max(id) FROM tracks WHERE id >= %(first)s::bigint AND id < %(stop)s::bigint"
    return int(run(db, sql, first=first, stop=stop).fetchall()[0][0] or first) - first
