"""How strange a window is for its time of day."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tarry.domain.movement.descriptors import EVIDENCE, Accumulator, occupancy
from tarry.domain.movement.flow import REASONS, Reason
from tarry.domain.samples import Floats, Ints

WindowReason = Literal["crowding", Reason]
WINDOW_REASONS: tuple[WindowReason, ...] = ("wrong_place", "crowding", *REASONS)
"""One for each part of a window's score."""

_FEW_SECONDS = 20.0
"""With less activity than this, where it happened to be says little."""
_ORDINARY = 2.0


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

    def parts(self, accumulators: Accumulator, hour: Ints) -> Parts:
        """Activity in other places than usual, more of it than usual, and the tracks' evidence."""
        seconds = occupancy(accumulators)
        total = seconds.sum(axis=1, keepdims=True)
        ratio = (seconds + 1e-9) / (total * self.shares[hour] + 1e-9)
        displaced = seconds * np.log(ratio) / (total + _FEW_SECONDS)
        excess = ((np.sqrt(seconds) - self.level[hour]) / self.spread[hour]).clip(0) ** 2
        evidence = accumulators[..., EVIDENCE].sum(axis=1) / 1000
        by_cell = np.dstack([displaced, excess, evidence])
        sizes = by_cell.sum(axis=1)
        sizes[:, 1], sizes[:, 2:] = np.sqrt(sizes[:, 1]), np.log1p(sizes[:, 2:])
        return Parts(sizes, by_cell.argmax(axis=1))


@dataclass(frozen=True)
class Scale:
    """Each part's mean and spread in training."""

    mean: Floats
    spread: Floats

    def weigh(self, parts: Parts) -> tuple[Floats, Ints]:
        """Each window's score, and its largest part."""
        standard = (parts.sizes - self.mean) / self.spread
        # Where people go changes less with the season than how many come, short of a real crowd.
        standard[:, 0] *= 4 / 3
        standard[:, 1] = np.maximum(standard[:, 1] * 2 / 3, 2 * (standard[:, 1] - _ORDINARY))
        # Most windows hold an odd step or two, and adding those up would only add noise.
        standard[:, 2:] = 2 * (standard[:, 2:] - _ORDINARY).clip(0)
        scores = standard[:, :2].sum(axis=1) + standard[:, 2:].max(axis=1)
        standard[:, 2:][standard[:, 2:] == 0] = -np.inf
        return scores, standard.argmax(axis=1)
