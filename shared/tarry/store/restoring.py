"""Fills an unused database from a snapshot, in one transaction."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from psycopg import errors
from sqlalchemy import Connection, Engine

from tarry.domain.errors import Conflict
from tarry.store import catalog, keys, schema, timescale
from tarry.store.catalog import Columns
from tarry.store.database import driver, run
from tarry.store.locks import Lock, take
from tarry.store.snapshots import prepare_for_bulk

_LOCK_ATTEMPTS = 200

# What an installation has from the start, before anyone has used it.
_NOT_DATA = {
    "keys": f"name = '{keys.FIRST_KEY}'",
    "changes": f"kind = 'key' AND name = '{keys.FIRST_KEY}'",
}


@contextmanager
def restoring(engine: Engine, revision: str, sequences: Mapping[str, int]) -> Iterator[Connection]:
    """Yield empty tables of that revision to `write` to, and bring them up to date afterwards."""
    with engine.begin() as db:
        prepare_for_bulk(db)
        take(db, Lock.SCHEMA)
        if schema.revision(db):
            _drop_unused_schema(db)
        schema.upgrade(db, revision)
        # Without them, tables can come in any order, and each key is checked in one join.
        references = catalog.foreign_keys(db)
        for table, name, _ in references:
            run(db, f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        for table in catalog.tables(db):
            run(db, f"DELETE FROM {table}")  # Whatever a migration put there is in the snapshot.
        yield db
        for table, name, definition in references:
            run(db, f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
        _resume(db, sequences)
        if timescale.has_aggregate(db):
            timescale.mark_all_stale(db)
        schema.upgrade(db, schema.revisions()[-1])
        run(db, f"ANALYZE {', '.join(catalog.tables(db))}")


def write(db: Connection, table: str, columns: Columns, blocks: Iterable[bytes]) -> int:
    """Take what `snapshots.read` gave, and return the number of rows."""
    cursor = driver(db).cursor()
    with cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)") as copy:
        for block in blocks:
            copy.write(block)
    return cursor.rowcount


def _drop_unused_schema(db: Connection) -> None:
    tables = [*catalog.tables(db)]
    # Before the lock too, so that a restore aimed at a live database does not hold it up.
    _refuse_data(db, tables)
    _lock(db, tables)
    _refuse_data(db, tables)
    functions = catalog.functions(db)
    if timescale.has_aggregate(db):
        run(db, f"DROP MATERIALIZED VIEW {timescale.AGGREGATE}")
    for table in [*tables, catalog.VERSION_TABLE]:  # A hypertable must be dropped alone.
        run(db, f"DROP TABLE {table} CASCADE")
    for function in functions:
        run(db, f"DROP ROUTINE IF EXISTS {function} CASCADE")


def _refuse_data(db: Connection, tables: Iterable[str]) -> None:
    used = [
        table
        for table in tables
        if run(
            db, f"SELECT FROM {table} WHERE NOT ({_NOT_DATA.get(table, False)}) LIMIT 1"
        ).rowcount
    ]
    if used:
        raise Conflict(
            f"The database already has data (in {', '.join(used)}), and was left as it is. "
            "Restore into a new database or a new data directory."
        )


def _lock(db: Connection, tables: Iterable[str]) -> None:
    """All or none, since waiting for one while holding others could deadlock with a service."""
    for _ in range(_LOCK_ATTEMPTS):
        with suppress(errors.LockNotAvailable), db.begin_nested():
            run(db, f"LOCK TABLE {', '.join(tables)} NOWAIT")
            return
        time.sleep(0.05)
    raise Conflict("Something keeps using the database. Stop it, and restore again.")


def _resume(db: Connection, sequences: Mapping[str, int]) -> None:
    """Logs are numbered by the 64-bit sequences, and those leap to the time in microseconds.

    The old database went on after the snapshot, so a SIEM may hold a cursor that is past every
    restored record, and would skip new ones up to it. No log gains a record a microsecond, so the
    clock is past any id that was ever given, even after an earlier restore of the same snapshot.
    """
    for name, type_ in catalog.sequences(db).items():
        floor = "micros(clock_timestamp())" if type_ == "bigint" else "0"
        sql = f"SELECT setval(%(name)s, greatest(%(last)s::bigint, {floor}) + 1, false)"
        run(db, sql, name=name, last=sequences.get(name, 0))
