"""Numbers for the ids that cameras and badges have, so that the log's rows stay small."""

from collections.abc import Collection
from typing import TypeVar

from sqlalchemy import Connection

from tarry.domain.samples import Ints
from tarry.store.database import array, as_json, run

_SCOPE_BITS = 32

_Ids = TypeVar("_Ids", int, Ints)

_NUMBER = f"""
    WITH asked AS (
        SELECT *, (SELECT id FROM tracks WHERE (scope, name) = (its_scope, its_name)) AS id
        FROM json_array_elements(%(named)s::json) WITH ORDINALITY AS _ (pair, place),
        LATERAL (SELECT (pair->>0)::int AS its_scope, pair->>1 AS its_name OFFSET 0) AS parts),
    scopes AS MATERIALIZED (
        SELECT its_scope, coalesce(
            (SELECT max(id) FROM tracks WHERE id >= first AND id < first + {1 << _SCOPE_BITS}),
            first) AS newest
        FROM (SELECT DISTINCT its_scope, its_scope * {1 << _SCOPE_BITS} AS first FROM asked) AS _),
    added AS (
        INSERT INTO tracks
        SELECT newest + row_number() OVER (PARTITION BY its_scope ORDER BY place),
               its_scope, its_name
        FROM asked JOIN scopes USING (its_scope) WHERE id IS NULL RETURNING name, id)
    SELECT its_name, id, false FROM asked WHERE id IS NOT NULL
    UNION ALL SELECT name, id, true FROM added
"""


def badges(site_id: int) -> int:
    """The scope of a site's badges. That of a source's tracks is the source's id."""
    return -site_id


def id_range(scope: int) -> tuple[int, int]:
    return scope << _SCOPE_BITS, (scope + 1) << _SCOPE_BITS


def scope_of(track_id: _Ids) -> _Ids:
    return track_id >> _SCOPE_BITS


def number(db: Connection, named: Collection[tuple[int, str]]) -> list[tuple[str, int, bool]]:
    """For each scope and name: the name, its id, and whether that is new. Hold the site's lock."""
    return run(db, _NUMBER, named=as_json(list(named))).fetchall()


def names(db: Connection, ids: Collection[int]) -> dict[int, str]:
    sql = "SELECT id, name FROM tracks WHERE id = ANY(%(ids)s::bigint[])"
    return dict(run(db, sql, ids=array(ids)).fetchall())


def count(db: Connection, scope: int) -> int:
    """Also the distance from the start of the scope's range to its last id."""
    first, stop = id_range(scope)
    sql = "SELECT max(id) FROM tracks WHERE id >= %(first)s::bigint AND id < %(stop)s::bigint"
    return int(run(db, sql, first=first, stop=stop).fetchall()[0][0] or first) - first
