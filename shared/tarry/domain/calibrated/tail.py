"""How often a score comes by chance, beyond the few days that were seen.

The highest scores follow a generalised Pareto law. Its parameters are averaged over, not
estimated, so fewer days give a wider tail and the budget holds however short the history.
"""

from typing import NamedTuple

import numpy as np

from tarry.domain.calibrated.history import Flags, Floats

_SHAPES = np.linspace(-2.5, 2.5, 10)[:, None, None]
_LOG_SCALES = np.linspace(-3.5, 3.5, 21)[None, :, None]
_KNOTS = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 13, 17, 24, 40])
_IMPLAUSIBLE = 4.0
"""A gap between ranked scores, in its own expected sizes. Chance passes it once in 55 times."""


class Prior(NamedTuple):
    shape: float
    shape_std: float
    least_scale: float
    """Keeps a margin above a history in which every value was the same."""


class Peaks(NamedTuple):
    """The highest scores of independent episodes, highest first."""

    scores: Floats
    suspect: Flags
    """The top few, which may be attacks that nobody reported."""


class Tail(NamedTuple):
    scores: Floats
    log_rarities: Floats

    def score_at(self, rarity_days: float) -> float:
        return float(np.interp(np.log(rarity_days), self.log_rarities, self.scores))


def outliers(peaks: Peaks, prior: Prior) -> Flags:
    """The suspects that stand too far above the rest to come from the same law."""
    scores = peaks.scores
    # Under an exponential tail these spacings are all alike.
    spacings = -np.diff(scores) * np.arange(1, len(scores))
    for rank in np.flatnonzero(peaks.suspect[:-3])[::-1]:
        usual = max(spacings[rank + 1 :].mean(), prior.least_scale)
        if spacings[rank] > _IMPLAUSIBLE * usual:
            return peaks.suspect & (scores >= scores[rank])
    return np.zeros_like(peaks.suspect)


def fit_tail(peaks: Peaks, days: float, prior: Prior) -> Tail:
    floor = peaks.scores[-1]
    # A suspect says only that it was no lower than the next score: honest ones lose a little
    # information that way, and an attack gains no influence.
    censored = peaks.suspect[:-1]
    excess = peaks.scores[:-1] - floor
    excess = np.where(censored, np.minimum(excess, excess[~censored].max()), excess)
    exact = int((~censored).sum())
    excess = excess + max(prior.least_scale * exact - excess.sum(), 0) / len(excess)
    typical = excess.sum() / exact

    shape = prior.shape + prior.shape_std * _SHAPES
    scale = typical * np.exp(_LOG_SCALES / np.sqrt(exact))
    log_survival = _log_survival(excess, shape, scale)
    log_density = (1 + shape) * log_survival - np.log(scale)
    log_weight = np.where(censored, log_survival, log_density).sum(axis=2, keepdims=True)
    log_weight -= _SHAPES**2 / 2
    weight = np.exp(log_weight - log_weight.max())

    knots = typical * _KNOTS
    survival = (weight * np.exp(_log_survival(knots, shape, scale))).sum(axis=(0, 1))
    return Tail(floor + knots, -np.log(survival / weight.sum() * len(excess) / days))


def _log_survival(excess: Floats, shape: Floats, scale: Floats) -> Floats:
    return -np.log(np.maximum(1 + shape * excess / scale, 1e-12)) / shape
