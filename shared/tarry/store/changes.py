"""The log of configuration: who changed what, and what each version said."""

from typing import Any, Literal

from sqlalchemy import Connection, Row, func, insert, select

from tarry.store.tables import changes

Kind = Literal["site", "zone", "source", "reader", "rule", "roster", "model", "rollback", "naming"]


def record(db: Connection, site: str, kind: Kind, name: str, settings: object, actor: str) -> int:
    """Return the new version. Versions go on counting after a deletion, so none is used twice."""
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
    return list(db.execute(query.order_by(changes.c.id).limit(limit)))
