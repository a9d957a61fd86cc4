"""The scenes of each version of a movement rule's model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, insert, select, update

from tarry.domain.movement import codec
from tarry.domain.movement.patterns import Classifier
from tarry.domain.scenes import Naming, Scene, Scenes
from tarry.store.tables import scenes


def add(db: Connection, site_id: int, rule: str, version: int, model: Scenes) -> None:
    for scene in model.by_id.values():
        body, weights = codec.dump(scene.model)
        row = {"site_id": site_id, "rule": rule, "version": version, "id": scene.id}
        learned = {"source": scene.source, "body": body, "weights": weights}
        db.execute(insert(scenes), row | learned | _named(scene))


def load(db: Connection, site_id: int, rule: str, version: int, known: Scenes | None) -> Scenes:
    """Only the namings of a version can change, so its weights are taken from `known`."""
    wanted = _of(site_id, rule, version)
    learned: Mapping[int, Scene] = known.by_id if known else {}
    if not known:
        query = select(scenes.c.id, scenes.c.source, scenes.c.body, scenes.c.weights)
        learned = {
            id_: Scene(id_, source, codec.load(body, weights))
            for id_, source, body, weights in db.execute(query.where(wanted))
        }
    named = select(scenes.c.id, scenes.c.namings, scenes.c.classifier).where(wanted)
    return Scenes(
        {
            id_: replace(
                learned[id_],
                namings={int(cluster): Naming(**each) for cluster, each in namings.items()},
                classifier=msgspec.convert(classifier, Classifier | None),
            )
            for id_, namings, classifier in db.execute(named.order_by(scenes.c.id))
        }
    )


def rename(db: Connection, site_id: int, rule: str, version: int, scene: Scene) -> None:
    """Store the scene's namings, and the classifier that was trained from them."""
    statement = update(scenes).where(_of(site_id, rule, version), scenes.c.id == scene.id)
    db.execute(statement.values(_named(scene)))


def _named(scene: Scene) -> dict[str, Any]:
    namings = {str(cluster): naming.model_dump() for cluster, naming in scene.namings.items()}
    return {"namings": namings, "classifier": scene.classifier}


def _of(site_id: int, rule: str, version: int) -> ColumnElement[bool]:
    return (scenes.c.site_id == site_id) & (scenes.c.rule == rule) & (scenes.c.version == version)
