"""From the values of a metric to the scoring and the tail that serve it best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from tarry.domain.calibrated.history import Floats, Ints, overlapping
from tarry.domain.calibrated.profiles import Scoring, Usual
from tarry.domain.calibrated.samples import Samples
from tarry.domain.calibrated.tail import Peaks, Prior, Tail, fit_tail, outliers
from tarry.domain.times import Span

_GOLDEN = 0.6180339887
_SIMPLER_WINS_BY = 0.05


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

    def outliers(self, samples: Samples) -> list[Span]:
        """When the history holds something that it cannot explain: an attack, or a phantom."""
        scorings = self.describe(samples).scorings
        index, peaks = self._peaks(samples, scorings[0 if self.logarithmic else 2])
        found = samples.where(index[outliers(peaks, self.prior)])
        return list(zip(found.start.tolist(), found.end.tolist(), strict=True))

    def learn(self, samples: Samples) -> Learned:
        """All scorings spend the same budget, so the best is the one with the lowest thresholds."""
        usual = self.describe(samples)
        weights = None if self.logarithmic else samples.value + 1e-9
        cell = samples.day, samples.slot
        ranked = []
        for order, scoring in enumerate(usual.scorings):
            tail = fit_tail(self._peaks(samples, scoring)[1], self.days, self.prior)
            levels = (scoring.centre + scoring.scale * tail.score_at(self.rarity_days))[cell]
            levels = np.exp(levels) if self.logarithmic else levels
            height = np.average(levels, weights=weights) * (1 + _SIMPLER_WINS_BY * order)
            ranked.append((height, Learned(usual, scoring, tail)))
        return min(ranked, key=lambda pair: pair[0])[1]

    def _peaks(self, samples: Samples, scoring: Scoring) -> tuple[Ints, Peaks]:
        index = np.arange(len(samples.value))
        if self.episode_steps:
            # The slope breaks ties, so that a plateau has one peak.
            scores = scoring.of(samples, self.transform(samples.value)) + 1e-9 * (index % 997)
            crests = np.flatnonzero(scores == maximum_filter1d(scores, 2 * self.episode_steps + 1))
            index = crests if len(crests) >= 5 else index
        chosen = samples.where(index)
        # Whole counts and whole minutes are spread over their step, or ties would hide the tail.
        spread = self.resolution * (index * _GOLDEN % 1 - 0.5)
        scores = scoring.of(chosen, self.transform(chosen.value + spread))

        top = np.argsort(-scores)[: self._tail_size(len(scores)) + 1]
        suspect = np.arange(len(top)) < min(1 + self.days // 20, len(top) // 4)
        suspect &= ~overlapping(chosen.start[top], chosen.end[top], self.dismissed)
        return index[top], Peaks(scores[top], suspect)

    def _tail_size(self, peaks: int) -> int:
        """Enough to fit, few enough to be a tail, and reaching below the threshold."""
        size = min(10 + self.days, max(peaks // 3, 4))
        return int(max(size, 3 * self.days / self.rarity_days))
