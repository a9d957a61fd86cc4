"""Reads what a movement rule learns from, and fits a model to each of its scenes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from tempfile import TemporaryFile

import numpy as np

from tarry.domain.episodes import Episode
from tarry.domain.errors import Invalid
from tarry.domain.movement.model import MovementModel
from tarry.domain.rules.movement import MovementRule
from tarry.domain.samples import Samples
from tarry.domain.scenes import WHOLE_SITE, Scene, Scenes, cameras_of
from tarry.domain.sites import Rule, Site
from tarry.domain.sources import Source
from tarry.domain.times import Span, local_days, merge_spans
from tarry.store import episodes, sources, tracks, trails
from tarry.store.models import Fitted
from tarry_training.job import Job
from tarry_training.spool import Spool

Progress = Callable[[float], None]


def fit_scenes(
    job: Job, site: Site, rule: Rule, days: list[date], progress: Progress
) -> tuple[Fitted, dict[str, str]]:
    """Also return why any camera was left as it was. Raises `Invalid` if all were."""
    assert isinstance(rule.settings, MovementRule)
    spans = merge_spans(local_days(day, day, site.settings.timezone) for day in days)
    with job.reading() as db:
        cameras = cameras_of(WHOLE_SITE, sources.load(db, site.id).values())
        confirmed = episodes.confirmed(db, site.id, rule.name)
    wanted: dict[int, str | None] = {WHOLE_SITE: None}
    if site.settings.units == "px" and cameras:
        wanted = {camera.id: camera.name for camera in cameras}

    earlier = site.movement[rule.name].scenes if rule.name in site.movement else {}
    scenes, skipped = dict(earlier), {}
    for done, (scene_id, source) in enumerate(wanted.items()):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / len(wanted))

        chunks = _read(job, cameras_of(scene_id, cameras), spans, confirmed)
        try:
            scenes[scene_id] = Scene(scene_id, source, _fit(chunks, site, rule.settings, report))
        except Invalid as refusal:
            skipped[f"{rule.name}, source {source}" if source else rule.name] = str(refusal)
    if len(skipped) == len(wanted):
        raise Invalid("Rule {}: {}".format(*next(iter(skipped.items()))))
    return Fitted(rule.name, site.learns_as(rule), site.basis(rule), days, Scenes(scenes)), skipped


def _read(
    job: Job, cameras: Sequence[Source], spans: Sequence[Span], confirmed: Sequence[Episode]
) -> Iterator[Samples]:
    for camera in cameras:
        incidents = [each for each in confirmed if each.source in (None, camera.name)]
        for span in spans:
            for chunk in trails.chunks(job.reading, tracks.id_range(camera.id), span):
                if (normal := _without(chunk, incidents)).size:
                    yield normal


def _without(chunk: Samples, incidents: Iterable[Episode]) -> Samples:
    kept = np.ones(chunk.size, np.bool_)
    for incident in incidents:
        during = (chunk.time >= incident.start) & (chunk.time < incident.end)
        kept &= ~(during & (chunk.track_id == incident.subject[0]) if incident.subject else during)
    return chunk if kept.all() else chunk.take(np.flatnonzero(kept))


def _fit(
    chunks: Iterable[Samples], site: Site, settings: MovementRule, progress: Progress
) -> MovementModel:
    # Only now, so that a worker which never trains a movement rule never loads torch.
    from tarry_training.movement.fit import fit

    units, timezone = site.settings.units, site.settings.timezone
    with TemporaryFile() as file:
        try:
            spool = Spool(chunks, file)
            return fit(spool, settings, units=units, timezone=timezone, seed=0, progress=progress)
        except RuntimeError as error:  # Which is how torch says it.
            if "allocate memory" in str(error) or "out of memory" in str(error):
                raise MemoryError from error
            raise
