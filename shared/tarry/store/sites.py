"""Sites and their zones, readers, rules and rosters. Whoever changes one holds the site's lock."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Connection, Row, Table, delete, insert, select, update
from sqlalchemy.dialects.postgresql import insert as upsert

from tarry.domain.readers import ReaderSettings
from tarry.domain.rules import RuleSettings
from tarry.domain.sites import Rule, Site, SiteSettings
from tarry.domain.sources import Source, SourceSettings
from tarry.domain.zones import Zone, ZoneSettings
from tarry.store import changes, models, purging, readers
from tarry.store.tables import rules, site_states, sites, sources, zones

_RULE: TypeAdapter[RuleSettings] = TypeAdapter(RuleSettings)


def load(db: Connection, site_id: int, earlier: Site | None) -> Site:
    """What is unchanged is taken from `earlier`, since checking shapes and models is slow."""
    site = db.execute(select(sites).where(sites.c.id == site_id)).one()
    known = earlier.zones if earlier else {}
    return Site(
        site.id,
        site.name,
        SiteSettings.model_validate(site.settings),
        zones={
            row.name: known[row.name]
            if row.name in known and known[row.name].version == row.version
            else Zone(row.id, row.name, row.version, ZoneSettings.model_validate(row.settings))
            for row in _rows(db, zones, site_id)
            if not row.deleted
        },
        own_rules=[
            Rule(row.name, row.version, _RULE.validate_python(row.settings))
            for row in _rows(db, rules, site_id)
        ],
        models=models.active(db, site_id, earlier.models if earlier else {}),
        roster=site.roster,
        summed_after=site.summed_after,
        readers=readers.load(db, site_id, earlier.readers if earlier else {}),
        cut=site.cut,
    )


def _rows(db: Connection, table: Table, site_id: int) -> Sequence[Row[Any]]:
    return db.execute(select(table).where(table.c.site_id == site_id).order_by(table.c.name)).all()


def page(
    db: Connection, only: Sequence[str] | None = None, after: str = "", limit: int | None = None
) -> list[Row[Any]]:
    query = select(sites.c.name, sites.c.version, sites.c.settings).where(sites.c.name > after)
    if only is not None:
        query = query.where(sites.c.name.in_(only))
    return list(db.execute(query.order_by(sites.c.name).limit(limit)))


def create(db: Connection, name: str, settings: SiteSettings, actor: str) -> None:
    """Does nothing if the site exists."""
    statement = upsert(sites).values(name=name, version=0, settings={}).on_conflict_do_nothing()
    if site_id := db.scalar(statement.returning(sites.c.id)):
        db.execute(insert(site_states).values(site_id=site_id))
        put(db, Site(site_id, name, settings), settings, actor)


def put(db: Connection, site: Site, settings: SiteSettings, actor: str) -> None:
    body = settings.model_dump(mode="json")
    version = changes.record(db, site.name, "site", site.name, body, actor)
    db.execute(update(sites).where(sites.c.id == site.id).values(version=version, settings=body))


def put_roster(db: Connection, site: Site, roster: Mapping[str, str], actor: str) -> None:
    changes.record(db, site.name, "roster", "roster", roster, actor)
    db.execute(update(sites).where(sites.c.id == site.id).values(roster=roster))


def put_zone(db: Connection, site: Site, name: str, settings: ZoneSettings, actor: str) -> int:
    return _put(db, site, zones, "zone", name, settings, actor, deleted=False)


def put_source(db: Connection, site: Site, name: str, settings: SourceSettings, actor: str) -> int:
    return _put(db, site, sources, "source", name, settings, actor)


def put_reader(db: Connection, site: Site, name: str, settings: ReaderSettings, actor: str) -> int:
    return _put(db, site, readers.readers, "reader", name, settings, actor)


def put_rule(db: Connection, site: Site, name: str, settings: RuleSettings, actor: str) -> int:
    return _put(db, site, rules, "rule", name, settings, actor)


def _put(
    db: Connection,
    site: Site,
    table: Table,
    kind: changes.Kind,
    name: str,
    settings: BaseModel,
    actor: str,
    **others: object,
) -> int:
    body = settings.model_dump(mode="json")
    version = changes.record(db, site.name, kind, name, body, actor)
    values = {"version": version, "settings": body, **others}
    statement = upsert(table).values(site_id=site.id, name=name, **values)
    db.execute(statement.on_conflict_do_update(index_elements=["site_id", "name"], set_=values))
    return version


def delete_zone(db: Connection, site: Site, zone: Zone, actor: str) -> None:
    """Its events stay in the log, and its visits are derived afresh if it is drawn again."""
    changes.record(db, site.name, "zone", zone.name, None, actor)
    db.execute(update(zones).where(zones.c.id == zone.id).values(deleted=True))
    purging.remove_visits(db, site.id, "zone_id = %(zone)s::int", zone=zone.id)


def delete_source(db: Connection, site: Site, source: Source, actor: str) -> None:
    """Its events stay in the log, and it comes back with default settings if it posts again."""
    changes.record(db, site.name, "source", source.name, None, actor)
    db.execute(update(sources).where(sources.c.id == source.id).values(settings={}))
    source.deleted = True


def delete_rule(db: Connection, site: Site, name: str, actor: str) -> None:
    changes.record(db, site.name, "rule", name, None, actor)
    db.execute(delete(rules).where(rules.c.site_id == site.id, rules.c.name == name))
