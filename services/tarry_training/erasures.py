"""The job that erases one track or badge.

A site's jobs run in order, so no training or back-test can bring back what it read before.
"""

from typing import Any

import numpy as np
from msgspec.structs import replace

from tarry.domain.movement.patterns import Path
from tarry.domain.redaction import ERASED, redacted_fields
from tarry.domain.sites import Site
from tarry.domain.times import FOREVER
from tarry.projection.erasure import Erasure
from tarry.store import erasures, jobs, scenes, trails
from tarry_training.job import Job

_COUNTED = ("positions", "signals", "zone_events", "visits", "alerts")


def run(job: Job) -> None:
    site, _ = job.site()
    with job.reading() as db:
        job.carry_on()
        erasure = Erasure(db, site, job.request["number"], job.request["actor"])
        erasure.redact_rosters(db, site)
        for id_, result in erasures.backtests_naming(db, site.id, erasure.name):
            found = [_redact(erasure, alert) for alert in result["alerts"]]
            jobs.change(db, id_, result=result | {"alerts": found})
    if not erasure.is_badge:
        _leave_atlases(job, site, erasure)
        # Nearly all its rows, which so go without the site's lock.
        erasure.removed["positions"] += job.purge(site.id, "positions", erasure.ids)
    while True:
        with job.writing() as write:
            job.carry_on()
            if erasure.step(write):
                job.succeed({name: erasure.removed[name] for name in _COUNTED})
                return


def _redact(erasure: Erasure, alert: dict[str, Any]) -> dict[str, Any]:
    name, named = erasure.name, alert["tracks"]
    if name not in (alert["track"], *named) or not erasure.may_be_in(alert["source"], named):
        return alert
    track = ERASED if alert["track"] == name else alert["track"]
    return alert | redacted_fields(name, alert["message"], named) | {"track": track}


def _leave_atlases(job: Job, site: Site, erasure: Erasure) -> None:
    """Typical tracks have no ids, so the track's own are known by their points.

    If positions that a model learned from have been dropped, any might be its, and all go.
    """
    with job.reading() as db:
        atlases = scenes.atlases(db, site.id, erasure.scope)
    if not atlases:
        return
    drawn = [path for each in atlases for cluster in each.clusters for path in cluster.tracks]
    points = np.array([complex(*point) for path in drawn for point in path])
    passed: set[complex] = set()
    for chunk in trails.chunks(job.reading, erasure.ids, (0, FOREVER)):
        passed.update(points[np.isin(points, chunk.x.round(2) + 1j * chunk.y.round(2))].tolist())

    def of_others(paths: list[Path]) -> list[Path]:
        return [path for path in paths if not passed.issuperset(complex(*at) for at in path)]

    for atlas in atlases:
        can_tell = site.has_positions_of(min(atlas.days))
        left = [replace(c, tracks=of_others(c.tracks) if can_tell else []) for c in atlas.clusters]
        if left != atlas.clusters:
            with job.db.begin():
                scenes.redraw(job.db, site.id, atlas._replace(clusters=left))
