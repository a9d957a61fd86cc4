"""Advisory locks. PostgreSQL frees one when its holder dies, so none is ever left behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from psycopg import AsyncConnection
from sqlalchemy import Connection

from tarry.store.database import run


class Lock(IntEnum):
    SCHEMA = 0x7A22_0001
    FEED = 0x7A22_0002
    AGGREGATES = 0x7A22_0003
    JOBS = 0x7A22_0004
    WEBHOOKS = 0x7A22_0010


def take(db: Connection, lock: Lock) -> None:
    """Wait for the lock, and hold it until the transaction ends."""
    run(db, "SELECT pg_advisory_xact_lock(%(lock)s::int, 0)", lock=lock.value)


@contextmanager
def attempt(db: Connection, lock: Lock, key: int = 0) -> Iterator[bool]:
    """Hold the lock across transactions if it is free, and say whether it was."""

    def call(function: str) -> bool:
        with db.begin():
            sql = f"SELECT {function}(%(lock)s::int, %(key)s::int)"
            return bool(run(db, sql, lock=lock.value, key=key).fetchall()[0][0])

    held = call("pg_try_advisory_lock")
    try:
        yield held
    finally:
        if held and not db.invalidated:
            call("pg_advisory_unlock")


async def lead(connection: AsyncConnection, lock: Lock) -> bool:
    """Take the lock if it is free, for as long as the connection lives and is used.

    A holder that is frozen stops using it, so the server hangs up on it and frees the lock.
    """
    sql = (
        "SELECT pg_try_advisory_lock(%s::int, 0), set_config('idle_session_timeout', '10s', false)"
    )
    found = await connection.execute(sql, [lock.value])
    return bool((await found.fetchall())[0][0])
