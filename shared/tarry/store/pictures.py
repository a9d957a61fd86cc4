"""A site's floor plan, and what each of its cameras sees."""

from typing import Any

from sqlalchemy import Connection, Integer, LargeBinary, Row, Text, select
from sqlalchemy.dialects.postgresql import JSONB, insert

from tarry.domain.sites import Site
from tarry.store import changes
from tarry.store.tables import table

PLAN = ""
"""In place of a source's name."""

pictures = table(
    "pictures",
    site_id=Integer,
    source=Text,
    version=Integer,
    extent=JSONB,
    width=Integer,
    height=Integer,
    media_type=Text,
    image=LargeBinary,
)

_SUMMARY = [column for column in pictures.c if column.name != "image"]


def put(db: Connection, site: Site, source: str, actor: str, **values: object) -> Row[Any]:
    values["version"] = _record(db, site, source, {"extent": values["extent"]}, actor)
    statement = insert(pictures).values(site_id=site.id, source=source, **values)
    upsert = statement.on_conflict_do_update(
        index_elements=["site_id", "source"], set_=dict(statement.excluded)
    )
    return db.execute(upsert.returning(*_SUMMARY)).one()


def get(db: Connection, site_id: int, source: str) -> Row[Any] | None:
    query = select(pictures).where(pictures.c.site_id == site_id, pictures.c.source == source)
    return db.execute(query).first()


def page(db: Connection, site_id: int, after: str | None, limit: int | None) -> list[Row[Any]]:
    """Without their images."""
    query = select(*_SUMMARY).where(pictures.c.site_id == site_id)
    if after is not None:
        query = query.where(pictures.c.source > after)
    return list(db.execute(query.order_by(pictures.c.source).limit(limit)))


def delete(db: Connection, site: Site, source: str, actor: str) -> None:
    _record(db, site, source, None, actor)
    db.execute(pictures.delete().where(pictures.c.site_id == site.id, pictures.c.source == source))


def _record(db: Connection, site: Site, source: str, settings: object, actor: str) -> int:
    if source == PLAN:
        return changes.record(db, site.name, "site", f"{site.name}:plan", settings, actor)
    return changes.record(db, site.name, "source", f"{source}:image", settings, actor)
