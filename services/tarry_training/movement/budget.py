"""From the highest scores of held-out tracks and windows to thresholds that keep a budget."""

import numpy as np

from tarry.domain.calibrated.tail import Peaks, Prior, fit_tail, outliers
from tarry.domain.movement.flow import REASONS
from tarry.domain.movement.rarity import Rarity
from tarry.domain.movement.tracks import Weighed
from tarry.domain.samples import Floats, begins
from tarry.domain.times import MINUTE

_WINDOWS_SHARE = 0.25
"""Of the budget. The reasons for tracks share the rest equally."""

_LEAST_THRESHOLD = 4.0
"""In a scene where nothing odd ever happened, the merely uncommon still raises no alert."""
_TRACKS = Prior(shape=0.03, shape_std=0.08, scale=1.0, log_scale_std=1.0, least_scale=0.3)
_WINDOWS = _TRACKS._replace(shape=0.2)
_LEAST_PEAKS, _MOST_PEAKS = 20, 5000
_FAR_OUT = 8.0


class TrackPeaks:
    """By reason, the highest evidence in each track, or in each minute of a long one."""

    def __init__(self) -> None:
        self._highest = [np.zeros(0) for _ in REASONS]

    def add(self, weighed: Weighed) -> None:
        steps, _, _, evidence = weighed.take(np.flatnonzero(weighed.steps.seconds))
        first = begins(steps.stretch)
        minute = begins((steps.time - steps.time[first][first.cumsum() - 1]) // MINUTE)
        for reason, values in enumerate(evidence):
            # Evidence that never lets up, such as a phantom's, is one alert.
            peaks = np.maximum.reduceat(values, np.flatnonzero(first | (minute & (values <= 0))))
            self._highest[reason] = np.sort(np.append(self._highest[reason], peaks))[-_MOST_PEAKS:]

    def rarities(self, days: float, budget: float) -> tuple[Rarity, ...]:
        share = budget * (1 - _WINDOWS_SHARE) / len(REASONS)
        return tuple(_fit(peaks, days, share, _TRACKS) for peaks in self._highest)


def window_rarity(peaks: Floats, days: float, budget: float) -> Rarity:
    return _fit(peaks, days, budget * _WINDOWS_SHARE, _WINDOWS)


def _fit(scores: Floats, days: float, alerts_a_week: float, prior: Prior) -> Rarity:
    rarity_days = 7 / alerts_a_week
    scores = np.append(scores, np.full(max(_LEAST_PEAKS - len(scores), 0), scores.min(initial=0)))
    highest = np.sort(scores)[::-1][: _LEAST_PEAKS + round(3 * days / rarity_days)]
    # The top few may be attacks that nobody reported, or phantoms.
    suspects = min(1 + days // 20, len(highest) // 4)
    peaks = Peaks(highest, np.arange(len(highest)) < suspects, alerts_each=1)
    kept = ~outliers(peaks, prior, _FAR_OUT)
    tail = fit_tail(Peaks(highest[kept], peaks.suspect[kept], 1), days, prior, rarity_days)
    threshold = max(tail.score_at(rarity_days), _LEAST_THRESHOLD)
    return Rarity(threshold, tuple(tail.scores.tolist()), tuple(tail.log_rarities.tolist()))
