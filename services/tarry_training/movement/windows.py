"""A sample of the training windows, and what is usual in them by the hour."""

import numpy as np

from tarry.domain.errors import Invalid
from tarry.domain.movement.blur import over_hours
from tarry.domain.movement.calendar import HOURS, place
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.descriptors import (
    Accumulator,
    contributions,
    empty,
    occupancy,
    swerving,
)
from tarry.domain.movement.profile import Parts, Profile, Scale
from tarry.domain.movement.rarity import Rarity
from tarry.domain.movement.tracks import Weighed
from tarry.domain.samples import Floats, Ints
from tarry.domain.times import SECOND
from tarry.domain.windows import Grid
from tarry_training.movement.budget import window_rarity
from tarry_training.movement.flows import FOLDS
from tarry_training.movement.survey import Survey
from tarry_training.movement.tracks import folds_of

_LEAST_WINDOWS = 10
_MOST_NUMBERS = 30_000_000
_HIGH = 3.0
_LEAST_SPREAD = 0.3
_BORROWED_S = 20.0
"""Of the whole scene's swerving, for a cell in which little has moved."""
_LEAST_PART_SPREADS = np.array([0.05, 0.01, 0.5, 1, 1, 1, 1, 1])


class WindowSample:
    """Chunks come in order of track, so every sampled window stays open until the last."""

    def __init__(self, survey: Survey, cells: Cells, rng: np.random.Generator) -> None:
        _require(len(survey.windows))
        self._cells, blank = cells, empty(cells)
        self._starts = np.sort(rng.permutation(survey.windows)[: _MOST_NUMBERS // blank.size])
        self._totals = np.zeros((len(self._starts), *blank.shape), np.int64)
        self.share = len(self._starts) / len(survey.windows)

    def add(self, weighed: Weighed) -> None:
        steps, vehicle, window, evidence = weighed.take(
            np.flatnonzero(np.isin(weighed.window, self._starts))
        )
        index, amount = contributions(steps, vehicle, self._cells, evidence)
        index = index + self._starts.searchsorted(window) * self._totals[0].size
        np.add.at(self._totals.ravel(), index.ravel(), amount.ravel())

    def active(self) -> tuple[Ints, Accumulator]:
        """The starts and accumulators of those with a step."""
        active = self._totals.any(axis=(1, 2, 3))
        _require(int(active.sum()))
        return self._starts[active], self._totals if active.all() else self._totals[active]


def fit_windows(
    starts: Ints, accumulators: Accumulator, grid: Grid, days: float, share: float, budget: float
) -> tuple[Profile, Scale, Rarity]:
    """`share` is how many of the windows in `days` were sampled."""
    seconds, hour, folds = occupancy(accumulators), place(starts, grid).hour, folds_of(starts, days)
    swerve, moving = swerving(accumulators)
    if len(np.unique(folds)) < 2:
        folds = np.arange(len(starts)) % FOLDS
    sizes = np.empty((len(starts), len(_LEAST_PART_SPREADS)))
    for fold in np.unique(folds):
        own = folds == fold
        others = _profile(hour[~own], seconds[~own], swerve[~own], moving[~own])
        sizes[own] = others.parts(accumulators[own], hour[own]).sizes
    # One wild window must not flatten the scale.
    tame = np.minimum(sizes, np.quantile(sizes, 0.99, axis=0, method="lower"))
    scale = Scale(tame.mean(axis=0), np.maximum(tame.std(axis=0), _LEAST_PART_SPREADS))
    scores, _ = scale.weigh(Parts(sizes, np.zeros(sizes.shape, np.int64)))
    # A run of high windows is one alert.
    carries_on = np.append(False, np.minimum(scores[1:], scores[:-1]) > _HIGH)
    carries_on[1:] &= np.diff(starts) <= 3 * grid.width_s * SECOND / share
    peaks = np.maximum.reduceat(scores, np.flatnonzero(~carries_on))
    profile = _profile(hour, seconds, swerve, moving)
    return profile, scale, window_rarity(peaks, days * share, budget)


def _profile(hour: Ints, seconds: Floats, swerve: Floats, moving: Floats) -> Profile:
    def near(values: Floats) -> Floats:
        sums = np.zeros((HOURS, values.shape[1]), np.float32)
        np.add.at(sums, hour, values)
        return over_hours(sums).astype(np.float64)

    # One more window, an empty one, makes an hour that was never active expect nobody.
    windows, total = near(np.ones((len(hour), 1))) + 1, near(seconds)
    level = near(np.sqrt(seconds)) / windows
    variance = np.maximum(total / windows - level**2, 0)
    overall = seconds.sum(axis=0) + 1
    shares = total + len(overall) * (overall / overall.sum() + 0.1)
    anywhere = swerve.sum() / max(moving.sum(), 1)
    return Profile(
        shares / shares.sum(axis=1, keepdims=True),
        level,
        np.sqrt(variance + _LEAST_SPREAD**2),
        (swerve.sum(axis=0) + _BORROWED_S * anywhere) / (moving.sum(axis=0) + _BORROWED_S),
    )


def _require(windows: int) -> None:
    if windows < _LEAST_WINDOWS:
        raise Invalid(
            f"Too little data: {windows} windows have any movement, and at least {_LEAST_WINDOWS} "
            "are needed. Train on more days, or shorten tau."
        )
