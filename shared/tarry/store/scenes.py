"""The scenes of each version of a movement rule's model."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, insert, select, update

from tarry.domain.movement import codec
from tarry.domain.movement.model import MovementModel
from tarry.domain.movement.patterns import Atlas, Classifier, Cluster
from tarry.domain.scenes import WHOLE_SITE, Naming, Scene, Scenes
from tarry.store.database import run
from tarry.store.tables import scenes


def add(db: Connection, site_id: int, rule: str, version: int, model: Scenes) -> None:
    for scene in model.by_id.values():
        body, weights = codec.dump(scene.model)
        row = {"site_id": site_id, "rule": rule, "version": version, "id": scene.id}
        learned = {"source": scene.source, "body": body, "weights": weights}
        db.execute(insert(scenes), row | learned | _named(scene))


def load(db: Connection, site_id: int, rule: str, version: int, known: Scenes | None) -> Scenes:
    """Only a version's namings and atlas can change, so its weights are taken from `known`."""
    wanted = _of(site_id, rule, version)
    learned: Mapping[int, Scene] = known.by_id if known else {}
    if not known:
        query = select(scenes.c.id, scenes.c.source, scenes.c.body, scenes.c.weights)
        learned = {
            id_: Scene(id_, source, codec.load(body, weights))
            for id_, source, body, weights in db.execute(query.where(wanted))
        }
    named = select(scenes.c.id, scenes.c.namings, scenes.c.classifier, scenes.c.body["atlas"])
    return Scenes(
        {
            id_: replace(
                learned[id_],
                model=_with_atlas(learned[id_].model, msgspec.convert(atlas, Atlas)),
                namings={int(cluster): Naming(**each) for cluster, each in namings.items()},
                classifier=msgspec.convert(classifier, Classifier | None),
            )
            for id_, namings, classifier, atlas in db.execute(
                named.where(wanted).order_by(scenes.c.id)
            )
        }
    )


def _with_atlas(model: MovementModel, atlas: Atlas) -> MovementModel:
    return model if model.atlas == atlas else replace(model, atlas=atlas)


class Drawn(NamedTuple):
    """The clusters in one scene's atlas, and the days that they were learned from."""

    rule: str
    version: int
    id: int
    days: list[date]
    clusters: list[Cluster]


def atlases(db: Connection, site_id: int, source_id: int) -> list[Drawn]:
    """Of every version of every scene that a source is part of."""
    sql = """SELECT rule, version, id, days, scenes.body->'atlas'->'clusters'
             FROM scenes JOIN models USING (site_id, rule, version)
             WHERE site_id = %(site)s AND id IN (%(whole)s, %(source)s)"""
    rows = run(db, sql, site=site_id, whole=WHOLE_SITE, source=source_id)
    return msgspec.convert(rows.fetchall(), list[Drawn])


def redraw(db: Connection, site_id: int, drawn: Drawn) -> None:
    own = _of(site_id, drawn.rule, drawn.version) & (scenes.c.id == drawn.id)
    if body := db.scalar(select(scenes.c.body).where(own)):
        body["atlas"]["clusters"] = drawn.clusters
        db.execute(update(scenes).where(own).values(body=body))


def rename(db: Connection, site_id: int, rule: str, version: int, scene: Scene) -> None:
    """Store the scene's namings, and the classifier that was trained from them."""
    statement = update(scenes).where(_of(site_id, rule, version), scenes.c.id == scene.id)
    db.execute(statement.values(_named(scene)))


def _named(scene: Scene) -> dict[str, Any]:
    namings = {str(cluster): naming.model_dump() for cluster, naming in scene.namings.items()}
    return {"namings": namings, "classifier": scene.classifier}


def _of(site_id: int, rule: str, version: int) -> ColumnElement[bool]:
    return (scenes.c.site_id == site_id) & (scenes.c.rule == rule) & (scenes.c.version == version)
