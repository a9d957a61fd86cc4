"""API keys. Only a digest is stored, so a key is shown once."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, update
from sqlalchemy.dialects.postgresql import insert

from tarry.domain.errors import Conflict
from tarry.store.tables import keys

FIRST_KEY = "admin"


def digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def create(
    db: Connection,
    name: str,
    scopes: Sequence[str],
    sites: Sequence[str] | None,
    source: str | None,
) -> tuple[str, Row[Any]]:
    key = "tarry_" + secrets.token_urlsafe(32)
    statement = insert(keys).values(
        name=name, digest=digest(key), scopes=scopes, sites=sites, source=source
    )
    row = db.execute(statement.on_conflict_do_nothing().returning(keys)).first()
    if row is None:
        raise Conflict(f"name: there is a key {name!r} already. Delete it, or choose another name.")
    return key, row


def set_first(db: Connection, key: str) -> None:
    """Make this the key named `admin`, in place of any other. A revoked key stays revoked."""
    if db.scalar(select(keys.c.id).where(keys.c.digest == digest(key))) is None:
        revoke(db, FIRST_KEY)
        statement = insert(keys).values(name=FIRST_KEY, digest=digest(key), scopes=["admin"])
        db.execute(statement.on_conflict_do_nothing())


def by_digest(db: Connection, value: bytes) -> Row[Any] | None:
    return db.execute(select(keys).where(keys.c.digest == value, ~keys.c.revoked)).first()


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


def revoke(db: Connection, name: str) -> None:
    db.execute(update(keys).where(keys.c.name == name).values(revoked=True))
