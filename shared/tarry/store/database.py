"""Connections to PostgreSQL.

SQLAlchemy owns the pool and the transactions, and builds the statements on small tables. The
write path talks to psycopg directly on the same connection, for `COPY` and for speed.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import psycopg
import sqlalchemy
from sqlalchemy import Connection, Engine

from tarry.domain.errors import Invalid
from tarry.store.pulse import Pulse

UNAVAILABLE = (
    psycopg.OperationalError,
    sqlalchemy.exc.OperationalError,
    sqlalchemy.exc.TimeoutError,
)
"""What is raised when the database is down or overloaded, so that trying again may work."""

_PATIENCE_S = 3

_SESSION = """
    SET timezone = 'UTC';
    SET jit = off;
    -- A 200 promises that events are durable, whatever the server's default.
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
    -- A client whose machine has vanished would otherwise keep its locks for two hours.
    SET tcp_keepalives_idle = 10;
    SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3
"""


def _parameters(url: str) -> dict[str, Any]:
    try:
        given = psycopg.conninfo.conninfo_to_dict(url.replace("postgresql+psycopg:", "postgresql:"))
    except psycopg.ProgrammingError:
        raise Invalid("The database's URL is not like postgresql://user@host/name.") from None
    defaults = {
        "connect_timeout": _PATIENCE_S,
        "tcp_user_timeout": 10_000,
        "application_name": "tarry",
    }
    return defaults | given


def connect(url: str, connections: int = 10) -> Engine:
    """`url` is anything that psql takes, or SQLAlchemy's spelling of it."""
    parameters = _parameters(url)
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        connect_args=parameters,
        pool_size=connections,
        max_overflow=connections,
        pool_timeout=_PATIENCE_S,
        pool_pre_ping=True,
        pool_use_lifo=True,
        hide_parameters=True,
        json_serializer=as_json,
        json_deserializer=msgspec.json.decode,
    )
    Pulse(engine, parameters)

    @sqlalchemy.event.listens_for(engine, "connect")
    def prepare(connection: psycopg.Connection, _: object) -> None:
        connection.execute(_SESSION)
        connection.commit()
        # Or the query of a client that was killed would run to its end, and keep its locks.
        with suppress(psycopg.errors.InvalidParameterValue):  # A server on Windows cannot check.
            connection.execute("SET client_connection_check_interval = '1s'")
        connection.commit()

    return engine


async def connect_apart(url: str) -> psycopg.AsyncConnection:
    """One outside the pool, to keep for as long as the process runs."""
    # It is mostly silent, so nothing else would show that the server's machine has vanished.
    probing: dict[str, Any] = {"keepalives_idle": 5, "keepalives_interval": 2}
    return await psycopg.AsyncConnection.connect(autocommit=True, **probing | _parameters(url))


def driver(db: Connection) -> psycopg.Connection:
    """The connection underneath. `db` must be in a transaction, or nothing would commit it."""
    connection: psycopg.Connection = db.connection.driver_connection  # type: ignore[assignment]
    return connection


def run(db: Connection, sql: str, **values: object) -> psycopg.Cursor[tuple[Any, ...]]:
    return driver(db).execute(sql, values, binary=True)


class Statement(NamedTuple):
    sql: str
    values: Mapping[str, object]


def run_together(db: Connection, *statements: Statement) -> None:
    """In one round trip. None sees what another changes, and a name has one value in them all."""
    if statements:
        main, *others = statements
        parts = ", ".join(f"part_{n} AS ({each.sql})" for n, each in enumerate(others))
        values = {name: value for each in statements for name, value in each.values.items()}
        run(db, f"WITH {parts} {main.sql}" if others else main.sql, **values)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def array(values: Iterable[int]) -> str:
    """An array literal. psycopg takes ten times as long over a list."""
    return "{" + ",".join(map(str, values)) + "}"


def arrays(rows: Iterable[Iterable[int]], *names: str) -> Mapping[str, str]:
    """Rows of integers as one array literal a column."""
    return dict(zip(names, map(array, zip(*rows, strict=True)), strict=True))
