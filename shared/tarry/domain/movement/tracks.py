"""Scores the moments of tracks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tarry.domain.movement.calendar import place
from tarry.domain.movement.flow import REASONS, Flow, Reason
from tarry.domain.movement.kinds import KINDS, Separator
from tarry.domain.movement.rarity import Rarity
from tarry.domain.movement.steps import Steps, steps_of
from tarry.domain.samples import Flags, Floats, Ints, Stretches
from tarry.domain.times import Micros
from tarry.domain.windows import Grid

_DOING: dict[Reason, str] = {
    "wrong_place": "is at {}, where hardly anyone goes at this time of day",
    "wrong_way": "is going against the usual direction at {}",
    "running": "is moving much faster than is usual at {}",
    "stopping": "has stopped at {}, where hardly anyone stops",
    "pacing": "is going back and forth at {}",
}


class Strange(NamedTuple):
    """A moment above the threshold."""

    stretch: int
    row: int
    """Among the samples."""
    track_id: int
    time: Micros
    score: float
    """The evidence as a multiple of its reason's threshold, so above 1."""
    rarity_days: float
    reason: Reason
    kind: str
    x: float
    y: float

    @property
    def sentence(self) -> str:
        return f"A {self.kind} {_DOING[self.reason].format(spoken_place(self.x, self.y))}."


class Weighed(NamedTuple):
    steps: Steps
    vehicle: Flags
    window: Ints
    """The start of each moment's."""
    evidence: Floats
    """By reason and moment."""

    def take(self, moments: Ints) -> "Weighed":
        steps = Steps._make([column[moments] for column in self.steps])
        return Weighed(
            steps, self.vehicle[moments], self.window[moments], self.evidence[:, moments]
        )


@dataclass(frozen=True)
class TrackModel:
    grid: Grid
    pace: float
    separator: Separator
    flow: Flow
    rarities: tuple[Rarity, ...]
    """By reason. Each has its own share of the budget, so that a noisy one hides no other."""

    def weigh(self, stretches: Stretches, rows: Ints | None = None) -> Weighed:
        steps = steps_of(stretches, self.pace, rows)
        vehicle = self.separator.vehicles(steps, stretches.samples.class_)
        window, hour = place(steps.time, self.grid)
        return Weighed(steps, vehicle, window, self.flow.evidence(steps, vehicle, hour))

    def scores(self, weighed: Weighed) -> Floats:
        """By reason and moment. Above 1 is strange; a moment that no step leads to never is."""
        return np.where(weighed.steps.seconds > 0, weighed.evidence / self._thresholds, -np.inf)

    def strange(self, weighed: Weighed, stretches: Stretches) -> list[Strange]:
        scores, steps, samples = self.scores(weighed), weighed.steps, stretches.samples
        found = []
        for moment in (scores.max(axis=0) > 1).nonzero()[0].tolist():
            reason, row = int(scores[:, moment].argmax()), int(steps.row[moment])
            found.append(
                Strange(
                    int(steps.stretch[moment]),
                    row,
                    int(samples.track_id[row]),
                    int(samples.time[row]),
                    float(scores[reason, moment]),
                    self.rarities[reason].days(weighed.evidence[reason, moment]),
                    REASONS[reason],
                    KINDS[int(weighed.vehicle[moment])],
                    float(samples.x[row]),
                    float(samples.y[row]),
                )
            )
        return found

    @cached_property
    def _thresholds(self) -> Floats:
        return np.array([[rarity.threshold] for rarity in self.rarities])


def spoken_place(x: float, y: float) -> str:
    return f"({x:.1f}, {y:.1f})"
