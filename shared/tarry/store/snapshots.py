"""All of a database as it was at one moment, read while writers go on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from psycopg import errors
from sqlalchemy import Connection, Engine

from tarry.store import catalog
from tarry.store.catalog import Columns
from tarry.store.database import driver, run

_BYTES_A_BLOCK = 1 << 20

_HELD = """
    SELECT relation::regclass::text FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND NOT EXISTS (
        SELECT FROM pg_class WHERE oid = relation
           AND (relkind <> 'r' OR relnamespace::regnamespace::text ~ '_catalog$'))
"""


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Compressing a chunk empties its table even for older snapshots, which would miss its rows.

    So whatever holds rows must be locked before the snapshot is taken, and any query takes it.
    Each round locks what the last one found, until one finds nothing more.
    """
    locked: set[str] = set()
    with _compression_put_off(engine), engine.connect() as db:
        while True:
            with db.begin() as transaction:
                run(db, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                prepare_for_bulk(db)
                try:
                    if locked:
                        run(db, f"LOCK TABLE {', '.join(sorted(locked))} IN ACCESS SHARE MODE")
                except (errors.UndefinedTable, errors.WrongObjectType):  # It changed meanwhile.
                    transaction.rollback()
                    locked = set()
                    continue
                # Planning a query locks all that it would read, compressed chunks included.
                for table in catalog.tables(db):
                    run(db, f"EXPLAIN SELECT * FROM {table}")
                needed = {name for (name,) in run(db, _HELD)}
                if needed <= locked:
                    yield db
                    return
                locked = needed


def prepare_for_bulk(db: Connection) -> None:
    """Limits that suit requests would cut a whole table's copy short."""
    run(db, "SET LOCAL statement_timeout = 0")
    run(db, "SET LOCAL idle_in_transaction_session_timeout = 0")
    run(db, "SET LOCAL client_encoding = 'UTF8'")


def count(db: Connection, table: str) -> int:
    return int(run(db, f"SELECT count(*) FROM {table}").fetchall()[0][0])


def last_number(db: Connection, sequence: str) -> int:
    """Sequences ignore snapshots, so this is at or past every id that the snapshot holds."""
    return int(
        run(db, f"SELECT last_value - (NOT is_called)::int FROM {sequence}").fetchall()[0][0]
    )


def read(
    db: Connection, table: str, columns: Columns, take: Callable[[bytearray, int], None]
) -> None:
    """Hand over the table in the binary format of `COPY`, in blocks, with their numbers of rows."""
    # Copying the table itself would leave out its chunks.
    sql = f"COPY (SELECT {', '.join(columns)} FROM {table}) TO STDOUT (FORMAT binary)"
    block, rows = bytearray(), 0
    with driver(db).cursor().copy(sql) as copy:
        for row in copy:
            block += row
            rows += 1
            if len(block) >= _BYTES_A_BLOCK:
                take(block, rows)
                block, rows = bytearray(), 0
    take(block, rows)


@contextmanager
def _compression_put_off(engine: Engine) -> Iterator[None]:
    """It would queue for our locks, and ingestion would queue behind it.

    It is put off and not paused, so that it comes back by itself if this process is killed.
    """

    def start_in(delay: str) -> None:
        with engine.begin() as db:
            if catalog.has_timescale(db):
                run(
                    db,
                    """SELECT alter_job(job_id, next_start => now() + %(delay)s::interval)::text
                       FROM timescaledb_information.jobs
                       WHERE proc_name = 'policy_compression' AND scheduled
                         AND pg_has_role(owner, 'USAGE') AND NOT pg_is_in_recovery()""",
                    delay=delay,
                )

    start_in("12 hours")
    try:
        yield
    finally:
        start_in("0")
