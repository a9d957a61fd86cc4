"""How a scene is usually walked, and the evidence that a track is doing something else.

The flow is the share of all movement that has each kind, place, heading and speed. A reason is
another flow, such as the usual one reversed, and a step's evidence for that reason is the log of
how much likelier the step is under it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import numpy.typing as npt

from tarry.domain.movement.blur import Singles, spread
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.steps import LONGEST_SUM, STILL, Steps
from tarry.domain.samples import Flags, Floats, Ints

Reason = Literal["wrong_place", "wrong_way", "running", "stopping", "pacing"]
REASONS: tuple[Reason, ...] = get_args(Reason)

HEADINGS = 16
BANDS = 16
"""Of speed: standing still, then three to each doubling."""

_RUNS = (3, 4, 5)
"""In bands: from twice to three times the usual speed."""
_LEAST_EVIDENCE = -2.0
_INDEPENDENT_S = 5.0
"""A track's steps tell much the same story: this long adds one independent look at it."""
_TURN_EVIDENCE = 4.0
_ALLOWANCE = 3.0


@dataclass(frozen=True)
class Flow:
    cells: Cells
    log_shares: npt.NDArray[np.float16]
    """By kind, cell, heading and band."""
    untimely: Singles
    """By hour and cell: the log of how much emptier it is then than when it is in use, or 0."""
    no_entrance: Singles
    """By cell: the log of how much more rarely tracks begin there than pass there."""
    turning: Singles
    """By cell: the doubling back that is usual in a second there."""

    def evidence(self, steps: Steps, vehicle: Flags, hour: Ints) -> Floats:
        """By reason and moment, from the track's last few seconds."""
        cell = self.cells.of(steps)
        own = np.empty((6, len(cell)))
        own[:4] = self._ratios.take(states(steps, vehicle, cell, self.cells.size), axis=0).T
        own[0] += self.untimely[hour, cell]
        own[4] = 1
        own[:5] *= steps.seconds
        own[5] = self.no_entrance[cell] * steps.appears
        sums = steps.recent_sums(own, LONGEST_SUM // 2)
        recent: Floats = sums[:5] * (1 / np.maximum(sums[4], 1) + 1 / _INDEPENDENT_S)
        recent[0] += sums[5]
        turns = steps.doubling_back() - self.turning[cell] * steps.seconds
        recent[4] = _TURN_EVIDENCE * steps.recent_sums(turns[None], LONGEST_SUM)[0]
        # Anyone may pause or turn round once.
        recent[3:] -= _ALLOWANCE
        return recent

    @cached_property
    def _ratios(self) -> Singles:
        """By state, for each reason but pacing."""
        usual = np.exp(self.log_shares.astype(np.float32))
        nearby = spread(usual, self.cells, max(self.cells.shape) / 7)
        # Both kinds count a little, so that a vehicle is out of place where there never was one.
        moved = 0.8 * nearby + 0.2 * usual.mean(axis=(0, 1))
        turned = 0.8 * np.roll(usual, HEADINGS // 2, axis=2) + 0.2 * usual.mean(2, keepdims=True)
        stopped = np.zeros_like(usual)
        stopped[..., 0] = usual.sum(axis=(2, 3))[..., None] / HEADINGS
        # A runner may be taken for a vehicle.
        faster = _faster(usual.sum(axis=0))
        ratios = np.stack([each / usual for each in (moved, turned, faster, stopped)], axis=-1)
        return np.asarray(np.log(ratios.clip(math.exp(_LEAST_EVIDENCE)))).reshape(-1, 4)


def states(steps: Steps, vehicle: Flags, cell: Ints, cells: int) -> Ints:
    """Each step's index into the flattened flow."""
    heading = np.rint(steps.heading * (HEADINGS / 2 / np.pi)).astype(np.int64) % HEADINGS
    bands = 3 * np.log2(np.maximum(steps.speed, STILL / 2) / STILL) + 1
    band = np.minimum(np.maximum(bands, 0), BANDS - 1).astype(np.int64)
    return np.asarray(((vehicle * cells + cell) * HEADINGS + heading) * BANDS + band)


def _faster(usual: Singles) -> Singles:
    shift = np.zeros((BANDS, BANDS), np.float32)
    for band in range(1, BANDS):
        for run in _RUNS:
            shift[band, min(band + run, BANDS - 1)] += 1 / len(_RUNS)
    # Nothing up to a brisk walk is running, however slow the others are there.
    shift[:, :8] = 0
    return np.asarray(usual @ shift)
