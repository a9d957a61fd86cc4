"""Webhooks. With `within`, a search finds only those that reach no other site."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from psycopg import AsyncConnection
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Connection,
    Integer,
    Select,
    Text,
    Uuid,
    delete,
    func,
    insert,
    select,
    update,
)

from tarry.domain.errors import TooLarge
from tarry.domain.times import Micros
from tarry.store import feed
from tarry.store.keys import WORKS
from tarry.store.tables import Instant, keys, table

MAX_WEBHOOKS = 1000

webhooks = table(
    "webhooks",
    id=Uuid(as_uuid=False),
    url=Text,
    format=Text,
    envelope=Boolean,
    sites=ARRAY(Text),
    secret=Text,
    base=Text,
    actor=Text,
    key_id=Integer,
    created_at=Instant,
    after=BigInteger,
    disabled=Boolean,
    failures=Integer,
    retry_at=Instant,
    delivered_at=Instant,
    failed_at=Instant,
    error=Text,
)


_ACTIVE = str(
    select(webhooks.c.id)
    .join(keys, keys.c.id == webhooks.c.key_id)
    .where(~webhooks.c.disabled, WORKS)
)


class Webhook(NamedTuple):
    id: str
    url: str
    format: str
    envelope: bool
    sites: list[str] | None
    secret: str
    base: str
    actor: str
    key_id: int
    created_at: Micros
    after: int
    disabled: bool
    failures: int
    retry_at: Micros | None
    delivered_at: Micros | None
    failed_at: Micros | None
    error: str | None
    key_works: bool


def add(db: Connection, **columns: object) -> None:
    if db.execute(select(func.count()).select_from(webhooks)).scalar_one() >= MAX_WEBHOOKS:
        raise TooLarge(f"There can be {MAX_WEBHOOKS:,} webhooks.")
    feed.wake_readers(db)
    db.execute(insert(webhooks).values(columns))


def hand_over(db: Connection, id_: str, key_id: int, actor: str) -> None:
    db.execute(update(webhooks).where(webhooks.c.id == id_).values(key_id=key_id, actor=actor))


def get(db: Connection, id_: str, within: Sequence[str] | None = None) -> Webhook | None:
    row = db.execute(_reaching_only(within).where(webhooks.c.id == id_)).first()
    return Webhook(*row) if row else None


def page(
    db: Connection, within: Sequence[str] | None, after: str | None, limit: int
) -> list[Webhook]:
    query = _reaching_only(within).order_by(webhooks.c.id).limit(limit)
    return [
        Webhook(*row) for row in db.execute(query.where(webhooks.c.id > after) if after else query)
    ]


def _reaching_only(sites: Sequence[str] | None) -> Select[*tuple[Any, ...]]:
    query = select(webhooks, WORKS).join(keys, keys.c.id == webhooks.c.key_id)
    return query if sites is None else query.where(webhooks.c.sites.op("<@")(list(sites)))


async def active_ids(connection: AsyncConnection) -> set[str]:
    found = await connection.execute(_ACTIVE)
    return {str(id_) for (id_,) in await found.fetchall()}


def remove(db: Connection, id_: str) -> bool:
    """False if someone else just has."""
    feed.wake_readers(db)
    return bool(db.execute(delete(webhooks).where(webhooks.c.id == id_)).rowcount)
