"""Trained models. Each training adds a version, and one version of a rule is active."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Text, cast, delete, insert, select, update

from tarry.domain.calibrated.model import Calibrated
from tarry.domain.errors import Conflict, NotFound
from tarry.domain.rules.key_metrics import Model
from tarry.domain.scenes import Scenes
from tarry.domain.sites import Rule, Site, Trained
from tarry.store import changes, scenes
from tarry.store.database import as_json, run
from tarry.store.tables import models

KEPT_VERSIONS = 60

_DECODER: msgspec.json.Decoder[Model | None] = msgspec.json.Decoder(Model | None)
"""A movement rule's model has no body of its own, but scenes."""
_SUMMARY = [column for column in models.c if column.name != "body"]


def active(db: Connection, site_id: int, known: Mapping[str, Trained]) -> dict[str, Trained]:
    wanted = (models.c.site_id == site_id) & models.c.active
    versions = db.execute(select(models.c.rule, models.c.version).where(wanted))
    found, missing = {}, []
    for rule, version in versions:
        if rule in known and (same := known[rule]).version == version:
            if isinstance(same.model, Scenes):
                same = same._replace(model=scenes.load(db, site_id, rule, version, same.model))
            found[rule] = same
        else:
            missing.append(rule)
    if missing:
        query = select(
            models.c.rule, models.c.version, models.c.learned_as, cast(models.c.body, Text)
        )
        for rule, version, learned_as, body in db.execute(
            query.where(wanted, models.c.rule.in_(missing))
        ):
            model = _DECODER.decode(body) or scenes.load(db, site_id, rule, version, None)
            model = model.compact() if isinstance(model, Calibrated) else model
            found[rule] = Trained(version, learned_as, model)
    return found


def summaries(db: Connection, site_id: int) -> dict[str, Row[Any]]:
    """Of the active models, by rule."""
    query = select(*_SUMMARY).where(models.c.site_id == site_id, models.c.active)
    return {row.rule: row for row in db.execute(query)}


def versions(db: Connection, site_id: int, rule: str) -> list[Row[Any]]:
    query = select(*_SUMMARY).where(_of(site_id, rule)).order_by(models.c.version)
    return list(db.execute(query))


class Fitted(NamedTuple):
    rule: str
    learned_as: str
    basis: str
    days: list[date]
    body: Model | Scenes


def add(db: Connection, site: Site, fitted: Sequence[Fitted], actor: str) -> dict[str, int]:
    """Store each model as its rule's active one, and return the versions by rule.

    The site's events wait meanwhile, so thousands take no more statements than one.
    """
    if not fitted:
        return {}
    spans = {f.rule: {"from": f.days[0], "to": f.days[-1], "days": len(f.days)} for f in fitted}
    added = changes.record_all(db, site.name, "model", spans, actor)
    _deactivate(db, site.id, added)
    rows = [
        {**each._asdict(), "version": added[each.rule]}
        | ({"body": None} if isinstance(each.body, Scenes) else {})
        for each in fitted
    ]
    db.execute(insert(models).values(site_id=site.id, active=True), rows)
    for each in fitted:
        if isinstance(each.body, Scenes):
            scenes.add(db, site.id, each.rule, added[each.rule], each.body)
    sql = """DELETE FROM models USING json_each_text(%(added)s::json)
             WHERE site_id = %(site)s AND rule = key AND version <= value::int - %(kept)s"""
    run(db, sql, site=site.id, added=as_json(added), kept=KEPT_VERSIONS)
    return added


def pin(db: Connection, site: Site, rule: Rule, version: int, learns_as: str, actor: str) -> None:
    """Go back to a version, which only a training on request or new settings then replace."""
    found = next((row for row in versions(db, site.id, rule.name) if row.version == version), None)
    if found is None:
        raise NotFound(f"Rule {rule.name} has no model {version}.")
    if found.learned_as != learns_as:
        raise Conflict(f"Model {version} measured something else than the rule does now.")
    _deactivate(db, site.id, [rule.name])
    chosen = update(models).where(_of(site.id, rule.name), models.c.version == version)
    db.execute(chosen.values(active=True, pinned=True, basis=site.basis(rule)))
    changes.record(db, site.name, "rollback", rule.name, {"model": version}, actor)


def keep(db: Connection, site_id: int, rule: str) -> None:
    """Have nightly trainings leave the active version as it is."""
    db.execute(update(models).where(_of(site_id, rule), models.c.active).values(pinned=True))


def forget(db: Connection, site_id: int, rule: str) -> None:
    db.execute(delete(models).where(_of(site_id, rule)))


def _deactivate(db: Connection, site_id: int, rules: Collection[str]) -> None:
    current = update(models).where(models.c.site_id == site_id, models.c.active)
    db.execute(current.where(models.c.rule.in_(rules)).values(active=False, pinned=False))


def _of(site_id: int, rule: str) -> ColumnElement[bool]:
    return (models.c.site_id == site_id) & (models.c.rule == rule)
