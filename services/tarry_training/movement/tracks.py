"""The second and third passes: learn the flow, then score every track by the other folds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from tarry.domain.movement.calendar import place
from tarry.domain.movement.steps import moments, steps_of
from tarry.domain.movement.tracks import TrackModel, Weighed
from tarry.domain.samples import Ints, Stretches
from tarry.domain.times import DAY, SECOND
from tarry.domain.windows import Grid
from tarry_training.movement.budget import TrackPeaks
from tarry_training.movement.flows import FOLDS, Counts
from tarry_training.movement.gaits import fit_separator
from tarry_training.movement.survey import Survey, select


def fit_tracks(
    chunks: Iterable[Stretches],
    survey: Survey,
    grid: Grid,
    budget: float,
    seed: int,
    on_held_out: Callable[[Weighed], None] = lambda weighed: None,
) -> TrackModel:
    separator, counts = fit_separator(survey.pieces, survey.pace, seed), Counts(survey)
    for fold, tracks in _folded(chunks, survey.days):
        steps = steps_of(tracks, survey.pace)
        vehicle = separator.vehicles(steps, tracks.samples.class_)
        counts.add(fold, steps, vehicle, place(steps.time, grid).hour)
    flow, others = counts.flows()
    model, peaks = TrackModel(grid, survey.pace, separator, flow, rarities=()), TrackPeaks()
    for fold, tracks in _folded(chunks, survey.days):
        weighed = replace(model, flow=others[fold]).weigh(tracks)
        peaks.add(weighed)
        on_held_out(weighed)
    return replace(model, rarities=peaks.rarities(survey.days, budget))


def folds_of(time: Ints, days: float) -> Ints:
    """Whole days where there are enough. People who walk together must not vouch for each other."""
    return time // (DAY if days >= FOLDS else 20 * SECOND) % FOLDS


def _folded(chunks: Iterable[Stretches], days: float) -> Iterator[tuple[int, Stretches]]:
    for chunk in chunks:
        rows = moments(chunk)
        thinned = Stretches(chunk.samples.take(rows), rows.searchsorted(chunk.firsts))
        folds = folds_of(chunk.samples.time[chunk.firsts], days)
        for fold in np.unique(folds).tolist():
            yield fold, select(thinned, np.flatnonzero(folds == fold))
