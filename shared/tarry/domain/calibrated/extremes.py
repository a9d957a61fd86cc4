"""From the values of a metric to the scoring and the tail that serve it best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from tarry.domain.calibrated.history import overlapping
from tarry.domain.calibrated.profiles import Scoring, Usual
from tarry.domain.calibrated.samples import Samples
from tarry.domain.calibrated.tail import Peaks, Prior, Tail, fit_tail, outliers
from tarry.domain.samples import Floats, Ints
from tarry.domain.times import MINUTE, Span

LEAST_SAMPLES = 5

IMPLAUSIBLE = 4.0
"""A gap that chance passes once in 55 times. What lies above it is not part of what is usual."""
IMPOSSIBLE = 8.0
"""Once in 3,000 times. What lies above it is not part of the tail either."""

_GOLDEN = 0.6180339887
_SIMPLER_WINS_BY = 0.08
_GROUP = 15 * MINUTE


class Learned(NamedTuple):
    usual: Usual
    scoring: Scoring
    tail: Tail


@dataclass(frozen=True)
class Extremes:
    describe: Callable[[Samples], Usual]
    transform: Callable[[Floats], Floats]
    logarithmic: bool
    resolution: float
    """The step between possible values."""
    prior: Prior
    episode_steps: int
    """Samples no further apart than this belong to one episode."""
    days: float
    dismissed: list[Span]
    rarity_days: float

    def without_outliers(self, samples: Samples, gap: float) -> Samples:
        """Without what the rest of the history cannot explain: an attack, or a phantom."""
        found = self.outliers(samples, gap)
        if self.episode_steps:
            spoilt = overlapping(samples.start, samples.end, found)
        else:
            # The stays that merely overlap a phantom are as good as any.
            spoilt = np.isin(samples.start, [start for start, _ in found])
        return samples.where(~spoilt) if (~spoilt).sum() >= LEAST_SAMPLES else samples

    def outliers(self, samples: Samples, gap: float) -> list[Span]:
        scorings = self.describe(samples).scorings
        # An outlier has spoilt the profile, which a ratio feels far more than a difference does.
        index, peaks = self._peaks(samples, scorings[0 if self.logarithmic else 2])
        found = samples.where(index[outliers(peaks, self.prior, gap)])
        return list(zip(found.start.tolist(), found.end.tolist(), strict=True))

    def learn(self, samples: Samples) -> Learned:
        """All scorings spend the same budget, so the best is the one with the lowest thresholds."""
        ordinary = self.without_outliers(samples, IMPLAUSIBLE)
        if len(ordinary.value) < len(samples.value):
            samples = self.without_outliers(samples, IMPOSSIBLE)
        usual = self.describe(ordinary)
        weights = ordinary.value + 1e-9 if self.episode_steps else None
        cell = ordinary.day, ordinary.slot
        ranked = []
        for order, scoring in enumerate(usual.scorings):
            tail = fit_tail(
                self._peaks(samples, scoring)[1], self.days, self.prior, self.rarity_days
            )
            levels = (scoring.centre + scoring.scale * tail.score_at(self.rarity_days))[cell]
            levels = np.exp(levels) if self.logarithmic else levels
            height = np.average(levels, weights=weights) * (1 + _SIMPLER_WINS_BY * order)
            ranked.append((height, Learned(usual, scoring, tail)))
        return min(ranked, key=lambda pair: pair[0])[1]

    def _peaks(self, samples: Samples, scoring: Scoring) -> tuple[Ints, Peaks]:
        every = scoring.of(samples, self.transform(samples.value))
        index = self._crests(samples, every)
        chosen = samples.where(index)
        # Whole counts and whole minutes are spread over their step, or ties would hide the tail.
        spread = self.resolution * (index * _GOLDEN % 1)
        scores = scoring.of(chosen, self.transform(chosen.value + spread))

        top = np.argsort(-scores)[: self._tail_size(len(scores)) + 1]
        suspect = np.arange(len(top)) < min(1 + self.days // 20, len(top) // 4)
        suspect &= ~overlapping(chosen.start[top], chosen.end[top], self.dismissed)
        alerts_each = 1.0
        if not self.episode_steps:
            high = np.median(every[index[top]])
            alerts_each = (every >= high).sum() / (every[index] >= high).sum()
        return index[top], Peaks(scores[top], suspect, alerts_each)

    def _crests(self, samples: Samples, scores: Floats) -> Ints:
        """The highest sample of each episode, or of each group of stays that begin together."""
        index = np.arange(len(scores))
        # The slope breaks ties, so that a plateau has one crest.
        scores = scores + 1e-9 * (index % 997)
        if self.episode_steps:
            highest = maximum_filter1d(scores, 2 * self.episode_steps + 1)
        else:
            begins = np.diff((samples.start + _GROUP // 2) // _GROUP, prepend=-1) != 0
            highest = np.maximum.reduceat(scores, index[begins])[begins.cumsum() - 1]
        crests = np.flatnonzero((scores == highest) & (samples.value > 0))
        return crests if len(crests) >= LEAST_SAMPLES else index

    def _tail_size(self, peaks: int) -> int:
        """Enough to fit, few enough to be a tail, and reaching below the threshold."""
        size = min(10 + self.days, max(peaks // 3, 4))
        return int(max(size, 3 * self.days / self.rarity_days))
