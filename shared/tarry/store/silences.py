"""Silences. One that has ended is kept, for the events of its time that arrive late."""

from typing import Any

from sqlalchemy import Connection, Row, func, insert, select, tuple_, update

from tarry.domain.silences import Silence
from tarry.domain.times import Micros
from tarry.store.tables import silences, sites


def ending_after(db: Connection, site_id: int, instant: Micros) -> list[Silence]:
    query = select(*(silences.c[name] for name in Silence._fields))
    rows = db.execute(query.where(silences.c.site_id == site_id, silences.c.end > instant))
    return [Silence(*row) for row in rows]


def add(
    db: Connection, site_id: int, id_: str, silence: Silence, comment: str, actor: str
) -> Row[Any]:
    values = {"id": id_, "site_id": site_id, "comment": comment, "actor": actor}
    return db.execute(
        insert(silences).values(**values, **silence._asdict()).returning(silences)
    ).one()


def get(db: Connection, site_id: int, id_: str) -> Row[Any] | None:
    return db.execute(_current(site_id).where(silences.c.id == id_)).first()


def page(
    db: Connection, site_id: int, after: tuple[Micros, str] | None, limit: int
) -> list[Row[Any]]:
    query = _current(site_id).order_by(silences.c.end, silences.c.id).limit(limit)
    if after:
        query = query.where(tuple_(silences.c.end, silences.c.id) > after)
    return list(db.execute(query))


def end(db: Connection, id_: str) -> None:
    ending = update(silences).where(silences.c.id == id_)
    db.execute(ending.values(ended=True, end=func.least(silences.c.end, func.now())))


def expired(db: Connection) -> list[tuple[str, str]]:
    """The site and id of each whose end is yet to be announced."""
    query = select(sites.c.name, silences.c.id).join(sites, sites.c.id == silences.c.site_id)
    rows = db.execute(query.where(~silences.c.ended, silences.c.end <= func.now()))
    return [(site, id_) for site, id_ in rows]


def _current(site_id: int) -> Any:
    return select(silences).where(silences.c.site_id == site_id, ~silences.c.ended)
