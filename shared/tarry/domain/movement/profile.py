"""How strange a window is for its time of day."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tarry.domain.movement.descriptors import EVIDENCE, Accumulator, occupancy, swerving
from tarry.domain.movement.flow import REASONS, Reason
from tarry.domain.samples import Floats, Ints

WindowReason = Literal["weaving", "crowding", Reason]
WINDOW_REASONS: tuple[WindowReason, ...] = ("wrong_place", "weaving", "crowding", *REASONS)
"""One for each part of a window's score."""

_FEW_SECONDS = 20.0
"""With less activity than this, where and how it happened to go says little."""
_ORDINARY = 2.0
"""In spreads."""
_WEIGHTS = np.array([1.0] + [2.0] * (len(WINDOW_REASONS) - 1))
"""Other places count half: ordinary days differ in them too."""


class Parts(NamedTuple):
    sizes: Floats
    """By window and part."""
    cells: Ints
    """For each, the cell that gave the most."""


@dataclass(frozen=True)
class Profile:
    """By hour and cell, of the windows with any activity."""

    shares: Floats
    """Of the scene's occupancy."""
    level: Floats
    """This and `spread` are of the square root of the seconds, which evens out their noise."""
    spread: Floats
    swerve: Floats
    """The mean sideways acceleration by kind and cell, whatever the hour."""

    def parts(self, accumulators: Accumulator, hour: Ints) -> Parts:
        """Other places than usual, more weaving, more activity, and the tracks' evidence."""
        seconds = occupancy(accumulators)
        total = seconds.sum(axis=1, keepdims=True)
        ratio = (seconds + 1e-9) / (total * self.shares[hour] + 1e-9)
        displaced = seconds * np.log(ratio) / (total + _FEW_SECONDS)
        # Whatever stands in the way, be it a stall or a knot of people, bends the paths around it.
        swerve, moving = swerving(accumulators)
        weaving = (swerve - moving * self.swerve).sum(axis=1)
        weaving /= moving.sum(axis=(1, 2))[:, None] + _FEW_SECONDS
        excess = ((np.sqrt(seconds) - self.level[hour]) / self.spread[hour]).clip(0) ** 2
        evidence = accumulators[..., EVIDENCE].sum(axis=1) / 1000
        by_cell = np.dstack([displaced, weaving, excess, evidence])
        sizes = by_cell.sum(axis=1)
        sizes[:, 2], sizes[:, 3:] = np.sqrt(sizes[:, 2]), np.log1p(sizes[:, 3:])
        return Parts(sizes, by_cell.argmax(axis=1))


@dataclass(frozen=True)
class Scale:
    """Each part's mean and spread in training."""

    mean: Floats
    spread: Floats

    def weigh(self, parts: Parts) -> tuple[Floats, Ints]:
        """Each window's score, and its largest part."""
        standard = (parts.sizes - self.mean) / self.spread
        # How many come drifts with the season, and most windows hold an odd step or two. So only
        # where and how people walk always counts, and the rest only beyond the ordinary.
        standard[:, 2:] = (standard[:, 2:] - _ORDINARY).clip(0)
        weighed = standard * _WEIGHTS
        scores = weighed[:, :3].sum(axis=1) + weighed[:, 3:].max(axis=1)
        weighed[:, 2:][weighed[:, 2:] == 0] = -np.inf
        return scores, weighed.argmax(axis=1)
