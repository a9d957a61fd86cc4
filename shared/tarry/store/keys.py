"""API keys. Only a digest is stored, so a key is shown once."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select, update
from sqlalchemy.dialects.postgresql import insert

from tarry.domain.errors import Conflict, TooLarge
from tarry.domain.times import Micros, to_datetime
from tarry.store import changes
from tarry.store.database import run
from tarry.store.tables import keys

FIRST_KEY = "admin"
MAX_KEYS = 20_000
MAX_RATE = 100_000
"""Requests a second, which is more than one process can answer."""

WORKS = ~keys.c.revoked & (keys.c.expires_at.is_(None) | (keys.c.expires_at > func.now()))


class Grant(NamedTuple):
    """What a key may do."""

    scopes: Sequence[str]
    sites: Sequence[str] | None = None
    source: str | None = None
    rate: int = MAX_RATE
    expires_at: Micros | None = None


def digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def create(db: Connection, name: str, grant: Grant, actor: str) -> tuple[str, Row[Any]]:
    if db.execute(select(func.count()).where(~keys.c.revoked)).scalar_one() >= MAX_KEYS:
        raise TooLarge(f"There can be {MAX_KEYS:,} keys. Delete those that are no longer used.")
    key = "tarry_" + secrets.token_urlsafe(32)
    row = _add(db, name, key, grant, actor)
    if row is None:
        raise Conflict(f"name: there is a key {name!r} already. Delete it, or choose another name.")
    return key, row


def set_first(db: Connection, key: str) -> None:
    """Make this the key named `admin`, in place of any other. A revoked key stays revoked."""
    if db.scalar(select(keys.c.id).where(keys.c.digest == digest(key))) is None:
        # No key's name has a slash, so none can pass for this actor.
        actor = "environment/TARRY_ADMIN_KEY"
        former = by_name(db, FIRST_KEY)
        if former and former.digest != digest(key):  # Another process may just have added it.
            revoke(db, former.id, actor)
        added = _add(db, FIRST_KEY, key, Grant(["admin"]), actor)
        if former and added:  # Or a restore, or a new key, would stop them with nobody told.
            sql = "UPDATE webhooks SET key_id = %(new)s WHERE key_id = %(old)s"
            run(db, sql, new=added.id, old=former.id)


def _add(db: Connection, name: str, key: str, grant: Grant, actor: str) -> Row[Any] | None:
    statement = insert(keys).values(name=name, digest=digest(key), **grant._asdict())
    row = db.execute(statement.on_conflict_do_nothing().returning(keys)).first()
    if row:
        expires_at = grant.expires_at and to_datetime(grant.expires_at)
        settings = grant._asdict() | {"expires_at": expires_at}
        changes.record(db, changes.NO_SITE, "key", name, settings, actor)
    return row


def working(db: Connection, digests: Collection[bytes]) -> list[Row[Any]]:
    """Those of these that are neither revoked nor expired."""
    return list(db.execute(select(keys).where(keys.c.digest.in_(digests), WORKS)))


def by_name(db: Connection, name: str) -> Row[Any] | None:
    return db.execute(select(keys).where(keys.c.name == name, ~keys.c.revoked)).first()


def page(
    db: Connection, within: Sequence[str] | None, source: str | None, after: str, limit: int
) -> list[Row[Any]]:
    """With `within`, only the keys that reach no other site. With `source`, those bound to it."""
    query = select(keys).where(keys.c.name > after, ~keys.c.revoked)
    if within is not None:
        query = query.where(keys.c.sites.op("<@")(list(within)))
    if source is not None:
        query = query.where(keys.c.source == source)
    return list(db.execute(query.order_by(keys.c.name).limit(limit)))


def revoke(db: Connection, key_id: int, actor: str) -> None:
    statement = update(keys).where(keys.c.id == key_id, ~keys.c.revoked).values(revoked=True)
    if name := db.scalar(statement.returning(keys.c.name)):
        changes.record(db, changes.NO_SITE, "key", name, None, actor)
