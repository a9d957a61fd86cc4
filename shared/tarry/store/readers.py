"""A site's card readers."""

from collections.abc import Mapping

from sqlalchemy import Connection, Integer, Text, delete, select
from sqlalchemy.dialects.postgresql import JSONB

from tarry.domain.readers import CardReader, ReaderSettings
from tarry.domain.sites import Site
from tarry.store import changes, tables

readers = tables.table("readers", site_id=Integer, name=Text, version=Integer, settings=JSONB)


def load(db: Connection, site_id: int, known: Mapping[str, CardReader]) -> dict[str, CardReader]:
    return {
        row.name: known[row.name]
        if row.name in known and known[row.name].version == row.version
        else CardReader(row.name, row.version, ReaderSettings.model_validate(row.settings))
        for row in db.execute(select(readers).where(readers.c.site_id == site_id))
    }


def remove(db: Connection, site: Site, name: str, actor: str) -> None:
    changes.record(db, site.name, "reader", name, None, actor)
    db.execute(delete(readers).where(readers.c.site_id == site.id, readers.c.name == name))
