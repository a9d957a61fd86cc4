"""How often a score comes by chance, beyond the few days that were seen.

The highest scores follow a generalised Pareto law. Its parameters are averaged over, not
estimated, so fewer days give a wider tail.
"""

from typing import NamedTuple

import numpy as np

from tarry.domain.samples import Flags, Floats

_SHAPES = np.linspace(-2.5, 2.5, 10)[:, None, None]
_LOG_SCALES = np.linspace(-3.5, 3.5, 21)[None, :, None]
_KNOTS = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 13, 17, 24, 40])
_CLEARLY = 0.5
"""In the prior's scale."""


class Prior(NamedTuple):
    """Normal on the law's shape, and log-normal on its scale."""

    shape: float
    shape_std: float
    scale: float
    log_scale_std: float
    least_scale: float
    """Keeps a margin above a history in which every value was the same."""


class Peaks(NamedTuple):
    """The highest scores of independent episodes, highest first."""

    scores: Floats
    suspect: Flags
    """The top few, which may be attacks that nobody reported."""
    alerts_each: float
    """More than 1 where people stay in groups, since each of them raises an alert."""


class Tail(NamedTuple):
    scores: Floats
    log_rarities: Floats

    def score_at(self, rarity_days: float) -> float:
        return float(np.interp(np.log(rarity_days), self.log_rarities, self.scores))


def outliers(peaks: Peaks, prior: Prior, gap: float) -> Flags:
    """The suspects that stand above the rest by more than `gap` times the expected distance."""
    scores = peaks.scores
    # Under an exponential tail these spacings are all alike.
    spacings = -np.diff(scores) * np.arange(1, len(scores))
    for rank in np.flatnonzero(peaks.suspect[:-3])[::-1]:
        usual = max(spacings[rank + 1 :].mean(), prior.least_scale)
        if spacings[rank] > gap * usual:
            return np.asarray(peaks.suspect & (scores >= scores[rank]))
    return np.zeros_like(peaks.suspect)


def fit_tail(peaks: Peaks, days: float, prior: Prior, rarity_days: float) -> Tail:
    """Fitted on fewer peaks where that gives a clearly lower threshold.

    A second kind of visit (meetings among passers-by) puts a step into the peaks, and a tail
    fitted across that step is far too wide.
    """
    best = _fit(peaks, days, prior)
    least = max(4 + peaks.suspect.sum(), 2 * days / rarity_days)
    size = len(peaks.scores) // 2
    while size >= least:
        fewer = peaks._replace(scores=peaks.scores[:size], suspect=peaks.suspect[:size])
        tail = _fit(fewer, days, prior)
        if tail.score_at(rarity_days) < best.score_at(rarity_days) - _CLEARLY * prior.scale:
            best = tail
        size //= 2
    return best


def _fit(peaks: Peaks, days: float, prior: Prior) -> Tail:
    floor = peaks.scores[-1]
    excess = peaks.scores[:-1] - floor
    # A suspect far above the others says only that it passed them by a usual step: an honest
    # one loses a little information that way, and an attack gains little influence.
    trusted = excess[~peaks.suspect[:-1]]
    ceiling = trusted.max() + trusted.mean()
    censored = excess > ceiling
    excess = np.minimum(excess, ceiling)
    exact = int((~censored).sum())
    excess = excess + max(prior.least_scale * exact - excess.sum(), 0) / len(excess)
    typical = excess.sum() / exact

    shape = prior.shape + prior.shape_std * _SHAPES
    shape[np.abs(shape) < 1e-6] = 1e-6
    scale = typical * np.exp(_LOG_SCALES / np.sqrt(exact))
    log_survival = _log_survival(excess, shape, scale)
    log_density = (1 + shape) * log_survival - np.log(scale)
    log_weight = np.where(censored, log_survival, log_density).sum(axis=2, keepdims=True)
    log_weight -= (_SHAPES**2 + (np.log(scale / prior.scale) / prior.log_scale_std) ** 2) / 2
    weight = np.exp(log_weight - log_weight.max())

    knots = typical * _KNOTS
    survival = (weight * np.exp(_log_survival(knots, shape, scale))).sum(axis=(0, 1))
    per_day = survival / weight.sum() * len(excess) * peaks.alerts_each / days
    return Tail(floor + knots, -np.log(per_day))


def _log_survival(excess: Floats, shape: Floats, scale: Floats) -> Floats:
    return -np.log(np.maximum(1 + shape * excess / scale, 1e-12)) / shape
