"""The state of each source's clock."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select
from sqlalchemy.dialects.postgresql import insert

from tarry.domain.sources import Source, SourceSettings, Tracker
from tarry.store.database import Statement, as_json
from tarry.store.tables import sources

_INSTANTS = ("oldest", "newest", "newest_arrived", "heard", "clock", "due", "recalibrated")
_FLAGS = ("has_positions", "silent", "deleted")
_STATE = (*_INSTANTS, *_FLAGS, "signals", "tracker")
_SAVED = ("id", *_STATE)

_SAVE = f"""
    UPDATE sources SET
        {", ".join(f"{name} = instant(new.{name})" for name in _INSTANTS)},
        {", ".join(f"{name} = new.{name}" for name in _FLAGS)},
        signals = new.signals, tracker = new.tracker
    FROM json_to_recordset(%(sources)s::json) AS new (
        id integer, signals text[], tracker jsonb,
        {", ".join(f"{name} bigint" for name in _INSTANTS)},
        {", ".join(f"{name} boolean" for name in _FLAGS)})
    WHERE sources.id = new.id AND sources.site_id = %(site)s::int
"""


def load(db: Connection, site_id: int) -> dict[str, Source]:
    """By name, with the deleted ones: their visits remain."""
    query = select(sources).where(sources.c.site_id == site_id).order_by(sources.c.name)
    return {row.name: _source(row) for row in db.execute(query)}


def create(db: Connection, site_id: int, name: str) -> Source:
    statement = insert(sources).values(site_id=site_id, name=name)
    return _source(db.execute(statement.returning(sources)).one())


def saving(site_id: int, changed: Collection[Source]) -> Statement:
    rows = [{name: getattr(source, name) for name in _SAVED} for source in changed]
    return Statement(_SAVE, {"site": site_id, "sources": as_json(rows)})


def _source(row: Row[Any]) -> Source:
    state = {name: getattr(row, name) for name in _STATE}
    state["tracker"] = Tracker(**row.tracker)
    settings = SourceSettings.model_validate(row.settings)
    return Source(row.id, row.name, settings, row.version, **state)
