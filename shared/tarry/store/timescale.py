"""All that differs between TimescaleDB, its Apache edition and plain PostgreSQL."""

from sqlalchemy import Connection

from tarry.store.database import run
from tarry.store.vitals import setting

AGGREGATE = "visit_minutes"

# A compressed chunk costs about 180 kB however few its rows, which shows on a quiet site.
_HYPERTABLES = [
    ("positions", "time", "14 days"),
    ("zone_events", "time", "30 days"),
    ("visits", "start", "30 days"),
]
_COMPRESS_AFTER = "1 day"


def tallies(where: str = "true", continuous: bool = False) -> str:
    """The one definition of what is known about each minute, by the visits that start in it.

    Occupation is a union and cannot be summed, so the minute keeps the union of its visits' spans.
    """
    minute = "time_bucket('1 min', start)" if continuous else "date_bin('1 min', start, 'epoch')"
    timed = "FILTER (WHERE NOT (lost AND kind = 'stay'))"
    return f"""
        SELECT zone_id, class, {minute} AS minute,
               count(*) AS visits,
               count(*) {timed} AS timed,
               sum(until - start) {timed} AS total,
               max(until - start) {timed} AS longest,
               range_agg(tstzrange(start, until)) {timed} AS busy
        FROM visits WHERE {where} GROUP BY 1, 2, 3
    """


def has_aggregate(db: Connection) -> bool:
    return bool(run(db, f"SELECT to_regclass('{AGGREGATE}') IS NOT NULL").fetchall()[0][0])


def adopt(db: Connection) -> None:
    """Use whatever of TimescaleDB the server offers, also for data that is already there."""
    if setting(db, "timescaledb.disable_load") is None:  # Its library is not preloaded.
        return
    run(db, "CREATE EXTENSION IF NOT EXISTS timescaledb")
    for table, column, chunk in _HYPERTABLES:
        run(
            db,
            f"""SELECT create_hypertable('{table}', by_range('{column}', interval '{chunk}'),
                create_default_indexes => false, if_not_exists => true, migrate_data => true)""",
        )
    if setting(db, "timescaledb.license") != "timescale" or has_aggregate(db):
        return
    # Readers take stale hours from `visits` itself, so the watermark plays no part.
    run(
        db,
        f"""CREATE MATERIALIZED VIEW {AGGREGATE}
            WITH (timescaledb.continuous, timescaledb.materialized_only = true)
            AS {tallies(continuous=True)} WITH NO DATA""",
    )
    mark_all_stale(db)
    # Left to choose indexes of its own, it adds a Bloom filter of each track and time. That takes a
    # byte a position and more in padding, and no search for a range of time can use it.
    run(
        db,
        """ALTER TABLE positions SET (
               timescaledb.compress, timescaledb.compress_segmentby = '',
               timescaledb.compress_orderby = 'track_id, time',
               timescaledb.compress_index = '')""",
    )
    run(db, f"SELECT add_compression_policy('positions', interval '{_COMPRESS_AFTER}')")


def marking_stale(hours: str) -> str:
    """SQL that marks hours of `%(site)s` as changed. `hours` is SQL that selects each once."""
    return f"""
        INSERT INTO stale_hours
        SELECT %(site)s::int, hour, pg_current_xact_id()::text::bigint FROM ({hours}) AS _ (hour)
        ON CONFLICT (site_id, hour) DO UPDATE SET revision = excluded.revision"""


def mark_all_stale(db: Connection) -> None:
    """While the aggregate is empty, metrics come from the visits themselves."""
    run(
        db,
        """INSERT INTO stale_hours
           SELECT DISTINCT site_id, date_bin('1 hour', start, 'epoch'), 0
           FROM visits JOIN zones ON zones.id = zone_id ON CONFLICT DO NOTHING""",
    )
