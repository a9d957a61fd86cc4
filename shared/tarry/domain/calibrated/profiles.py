"""What is usual in each slot, with neighbouring times sharing their data.

Arrays have a column per slot, and the rows of `Kinds.peers`: the days, then the kinds.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tarry.domain.calibrated.model import DURATION_OFFSET_S, OCCUPATION_OFFSET
from tarry.domain.calibrated.samples import Samples
from tarry.domain.samples import Floats

_NEAR_S = 600
_AROUND_S = 3600
_PRIOR_DAYS = 4
_PRIOR_STAYS = 5


class Scoring(NamedTuple):
    centre: Floats
    scale: Floats

    def of(self, samples: Samples, values: Floats) -> Floats:
        cell = samples.day * self.centre.shape[1] + samples.slot
        return np.asarray((values - self.centre.take(cell)) / self.scale.take(cell))


class Usual(NamedTuple):
    mean: Floats
    std: Floats
    high: Floats
    scorings: list[Scoring]
    """Ways to score a value, from one that ignores the time of day to one that trusts it."""


def of_windows(windows: Samples, peers: Floats, slots: int, least_std: float) -> Usual:
    seen, total, squares = _sums(windows, peers, slots)
    # The same small weight in every slot covers those that were never observed.
    overall = windows.value.mean()
    mean = (smooth(total, _NEAR_S) + 1e-6 * overall) / (smooth(seen, _NEAR_S) + 1e-6)
    deviations = np.maximum(squares - 2 * mean * total + seen * mean**2, 0)

    # A few days say little about a slot's variance: lean on its ratio to the mean, zone-wide.
    dispersion = _ratio(deviations.sum(), total.sum())
    variance = (smooth(deviations, _AROUND_S / 2) + _PRIOR_DAYS * dispersion * mean) / (
        smooth(seen, _AROUND_S / 2) + _PRIOR_DAYS
    )
    when_busy = _ratio((variance * total).sum(), total.sum())
    scorings = [
        Scoring(trust * mean, np.sqrt(local * variance + (1 - local) * when_busy + least_std**2))
        for trust, local in [(0, 0), (1, 0), (1, 0.6), (1, 0.9)]
    ]
    std = np.sqrt(variance)
    return Usual(mean, std, mean + 2 * std, scorings)


def of_occupation(windows: Samples, peers: Floats, slots: int) -> Usual:
    """Scored by ratio, like the stays that it is made of."""
    usual = of_windows(windows, peers, slots, OCCUPATION_OFFSET)
    scorings = [
        Scoring(np.log(centre + 2 * scale), np.ones_like(scale)) for centre, scale in usual.scorings
    ]
    return usual._replace(high=np.clip(usual.high, 0.01, 1), scorings=scorings)


def of_durations(stays: Samples, peers: Floats, slots: int) -> Usual:
    count, total, squares = (
        smooth(sums, _AROUND_S, peak=True) for sums in _sums(stays, peers, slots)
    )
    overall = stays.value.mean()
    mean = (total + _PRIOR_STAYS * overall) / (count + _PRIOR_STAYS)
    square = (squares + _PRIOR_STAYS * (stays.value**2).mean()) / (count + _PRIOR_STAYS)
    high = mean * np.quantile(stays.value / mean[stays.day, stays.slot], 0.95)
    scorings = [
        Scoring(trust * np.log(mean + DURATION_OFFSET_S), np.ones_like(mean)) for trust in (0, 1)
    ]
    return Usual(mean, np.sqrt(np.maximum(square - mean**2, 0)), high, scorings)


def smooth(by_slot: Floats, reach_s: float, peak: bool = False) -> Floats:
    """A moving mean round the clock; with `peak`, a sum in which a slot's own weight is 1."""
    sigma = reach_s * by_slot.shape[1] / 86_400
    mean = gaussian_filter1d(by_slot, sigma, mode="wrap", truncate=3)
    return mean * max(sigma * np.sqrt(2 * np.pi), 1) if peak else mean


def _sums(samples: Samples, peers: Floats, slots: int) -> list[Floats]:
    """The peers' number of samples, their sum, and their sum of squares."""
    days = peers.shape[1]
    return [peers @ samples.per_cell(samples.value**power, days, slots) for power in range(3)]


def _ratio(above: float, below: float) -> float:
    return above / below if below > 0 else 0.0
