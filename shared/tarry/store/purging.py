"""Removes rows from the log and from visits, a bounded number at a time."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from tarry.domain.times import FOREVER, Micros, to_datetime
from tarry.store import timescale
from tarry.store.database import array, run
from tarry.store.trails import Ids

ROWS_A_STEP = 20_000

Log = Literal["positions", "signals", "zone_events", "visits"]

# A compressed batch is unpacked whole, so what goes cannot tell how much that will be.
_UNPACK_FREELY = (
    "SELECT set_config('timescaledb.max_tuples_decompressed_per_dml_transaction', '0', true)"
)


class Purged(NamedTuple):
    rows: int
    rest: Ids | None
    """The tracks that may have more."""


def step(
    db: Connection,
    site_id: int,
    table: Log,
    ids: Ids,
    before: Micros = FOREVER,
    zones: Collection[int] | None = None,
) -> Purged:
    """Remove some rows of these tracks, each track's oldest first.

    Rows are named by plain ranges, since those alone keep TimescaleDB from unpacking whole chunks.
    """
    time = "start" if table == "visits" else "time"
    where = f"track_id >= %(first)s::bigint AND track_id < %(stop)s::bigint AND {time} < %(before)s"
    if zones is not None:
        where += " AND zone_id = ANY(%(zones)s::int[])"

    def among(first: int, stop: int, before: Micros) -> dict[str, object]:
        in_zones = array(zones or ())
        return {"first": first, "stop": stop, "before": to_datetime(before), "zones": in_zones}

    def remove(values: dict[str, object]) -> int:
        if table == "visits":
            return remove_visits(db, site_id, where, **values)
        return run(db, f"DELETE FROM {table} WHERE {where}", **values).rowcount

    run(db, _UNPACK_FREELY)
    last = run(
        db,
        f"""SELECT track_id, micros({time}) FROM (
                SELECT track_id, {time} FROM {table} WHERE {where}
                ORDER BY track_id, {time} OFFSET {ROWS_A_STEP - 1} LIMIT 1) AS last""",
        **among(*ids, before),
    ).fetchone()
    if last is None:
        return Purged(remove(among(*ids, before)), None)
    track_id, until = last
    whole = remove(among(ids[0], track_id, before)) if track_id > ids[0] else 0
    return Purged(whole + remove(among(track_id, track_id + 1, until + 1)), (track_id, ids[1]))


def remove_visits(db: Connection, site_id: int, where: str, **values: object) -> int:
    """Their hours are marked as stale, so that metrics lose them at once."""
    marking = timescale.marking_stale(
        "SELECT DISTINCT date_bin('1 hour', start, 'epoch') FROM gone"
    )
    sql = f"""WITH gone AS (DELETE FROM visits WHERE {where} RETURNING start), marked AS ({marking})
              SELECT count(*) FROM gone"""
    return int(run(db, sql, site=site_id, **values).fetchall()[0][0])
