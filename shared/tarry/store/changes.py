"""The log of who changed what, and what each version said. Nothing in it refers to a site's row."""

from contextvars import ContextVar
from typing import Any, Literal, get_args

from sqlalchemy import Connection, Row, func, insert, select

from tarry.store.tables import changes

Kind = Literal[
    "site", "zone", "source", "reader", "rule", "roster", "model", "rollback", "naming", "erasure"
]
"""Of what a site is, and has learned."""

Deed = Literal["key", "webhook", "silence", "alert", "request"]
"""The kinds that only the audit trail shows."""

NO_SITE = ""
"""For keys and webhooks, whose settings have their `sites`."""

is_recorded: ContextVar[bool] = ContextVar("is_recorded", default=False)
"""Whether the request that is being served has recorded anything."""


def record(
    db: Connection, site: str, kind: Kind | Deed, name: str, settings: object, actor: str
) -> int:
    """Return the new version. Versions go on counting after a deletion, so none is used twice."""
    is_recorded.set(True)
    same = (changes.c.site == site) & (changes.c.kind == kind) & (changes.c.name == name)
    version = select(func.coalesce(func.max(changes.c.version), 0) + 1).where(same)
    statement = insert(changes).values(
        site=site,
        kind=kind,
        name=name,
        version=version.scalar_subquery(),
        settings=settings,
        actor=actor,
    )
    return int(db.execute(statement.returning(changes.c.version)).scalar_one())


def page(db: Connection, site: str, after: int, limit: int) -> list[Row[Any]]:
    query = select(changes).where(changes.c.site == site, changes.c.id > after)
    query = query.where(changes.c.kind.not_in(get_args(Deed)))
    return list(db.execute(query.order_by(changes.c.id).limit(limit)))
