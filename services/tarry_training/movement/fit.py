"""Learns a scene in three passes over its tracks, in memory that does not grow with them."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tarry.domain.movement.model import MovementModel, Units
from tarry.domain.movement.patterns import nearest
from tarry.domain.movement.settings import MovementSettings
from tarry.domain.samples import Stretches
from tarry.domain.windows import Grid
from tarry_training.movement.atlas import draw_up
from tarry_training.movement.clusters import fit_patterns
from tarry_training.movement.survey import survey
from tarry_training.movement.tracks import fit_tracks
from tarry_training.movement.windows import WindowSample, fit_windows

Progress = Callable[[float], None]

_SURVEYED, _READ, _ENCODED = 0.2, 0.7, 0.95
_HALF_SURVEYED = 5_000_000
"""The first pass does not know how many positions there are, and only nears its end."""


def fit(
    chunks: Iterable[Stretches],
    settings: MovementSettings,
    *,
    units: Units,
    timezone: str,
    seed: int = 0,
    progress: Progress = lambda fraction: None,
) -> MovementModel:
    """Raises `Invalid` if the tracks are too few or have no extent.

    `chunks` is iterated three times, and must give the same tracks each time.
    """
    rng, grid = np.random.default_rng(seed), Grid(timezone, settings.tau_s, settings.tau_s)
    first = _Counted(chunks, lambda read: progress(_SURVEYED * read / (read + _HALF_SURVEYED)))
    scene = survey(first, units, grid, rng)
    cells = scene.cells(settings.shape)
    sample = WindowSample(scene, cells, rng)

    each = (_READ - _SURVEYED) / (2 * scene.positions)
    again = _Counted(chunks, lambda read: progress(min(_SURVEYED + each * read, _READ)))
    tracks = fit_tracks(again, scene, grid, settings.budget, seed, sample.add)

    (starts, accumulators), share = sample.active(), sample.share
    del sample
    windows = fit_windows(starts, accumulators, grid, scene.days, share, settings.budget)
    patterns = fit_patterns(
        accumulators, settings, seed, lambda done: progress(_READ + (_ENCODED - _READ) * done)
    )
    cluster = nearest(patterns.codes(accumulators), patterns.centres)
    atlas = draw_up(scene, grid, cells, starts, accumulators, cluster, seed)
    progress(1.0)
    return MovementModel(units, scene.days, tracks, cells, *windows, patterns, atlas)


class _Counted:
    """Reports the positions read so far, over all its passes."""

    def __init__(self, chunks: Iterable[Stretches], report: Callable[[int], None]) -> None:
        self._chunks, self._report, self._read = chunks, report, 0

    def __iter__(self) -> Iterator[Stretches]:
        for chunk in self._chunks:
            if chunk.samples.size:
                yield chunk
            self._read += chunk.samples.size
            self._report(self._read)
