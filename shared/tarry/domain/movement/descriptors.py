"""The descriptors of Dotti, Popa and Asteriadis (VISAPP 2017), as sums over steps.

An accumulator has whole numbers by kind, cell and channel, so adding and subtracting are exact.
A step counts for its milliseconds, not once, which makes the sums right under uneven sampling.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tarry.domain.movement.cells import Cells
from tarry.domain.movement.flow import REASONS
from tarry.domain.movement.kinds import KINDS
from tarry.domain.movement.settings import Descriptor
from tarry.domain.movement.steps import STILL, Steps
from tarry.domain.samples import Flags, Floats, Ints, begins

Accumulator = Ints

ORIENTATIONS = 8
MAGNITUDES = np.array([STILL, 0.7, 1.5])
"""Where light movement, walking and fast movement begin, in paces."""
_SPEEDS = np.array([STILL, 0.7, 1.0, 1.5, 2.5])
_ACCELERATIONS = np.array([-0.5, -0.1, 0.1, 0.5])
_CURVATURES = np.array([0.05, 0.15, 0.5, 1.5])

AHOT = slice(0, 1 + len(MAGNITUDES) * ORIENTATIONS)
"""Standing still, and then each magnitude's orientations, from +x towards +y."""
SPEED = slice(AHOT.stop, AHOT.stop + len(_SPEEDS) + 1)
ACCELERATION = slice(SPEED.stop, SPEED.stop + len(_ACCELERATIONS) + 1)
CURVATURE = slice(ACCELERATION.stop, ACCELERATION.stop + len(_CURVATURES) + 1)
DISTANCE = CURVATURE.stop
SWERVE = DISTANCE + 1
"""Sideways acceleration, of the steps that `CURVATURE` counts."""
EVIDENCE = slice(SWERVE + 1, SWERVE + 1 + len(REASONS))
CHANNELS = EVIDENCE.stop

_SHARPEST_SWERVE = 0.5
"""In paces a second. Many small detours must outweigh one about-turn."""
_NOTABLE = 3.0
"""Evidence up to this is what ordinary tracks give."""


class Contributions(NamedTuple):
    """What steps add to accumulators: a column for each step, and a row for each histogram."""

    position: Ints
    """In the flattened accumulator."""
    amount: Ints

    def summed(self, keys: Ints, cells: Cells) -> Iterator[tuple[int, Accumulator]]:
        """An accumulator for each key, such as a window's start, that has a step."""
        stepped = self.amount[0].nonzero()[0]
        order = stepped[keys[stepped].argsort(kind="stable")]
        edges = [*begins(keys[order]).nonzero()[0].tolist(), len(order)]
        for first, end in pairwise(edges):
            total, columns = empty(cells), order[first:end]
            np.add.at(
                total.ravel(), self.position[:, columns].ravel(), self.amount[:, columns].ravel()
            )
            yield int(keys[columns[0]]), total


def empty(cells: Cells) -> Accumulator:
    return np.zeros((len(KINDS), cells.size, CHANNELS), np.int64)


def pack(accumulator: Accumulator) -> bytes:
    """Only what is not 0, which is little."""
    index = np.flatnonzero(accumulator)
    return index.astype("<u2").tobytes() + accumulator.ravel()[index].astype("<i8").tobytes()


def unpack(packed: bytes, cells: Cells) -> Accumulator:
    accumulator, count = empty(cells), len(packed) // 10
    index = np.frombuffer(packed, "<u2", count)
    accumulator.ravel()[index] = np.frombuffer(packed, "<i8", count, 2 * count)
    return accumulator


def contributions(
    steps: Steps, vehicle: Flags, cells: Cells, evidence: Floats | None = None
) -> Contributions:
    magnitude = MAGNITUDES.searchsorted(steps.speed, "right")
    orientation = np.rint(steps.heading * (ORIENTATIONS / 2 / np.pi)).astype(np.int64)
    curvature = steps.turn / np.maximum(steps.speed, STILL)
    channel, weight = np.empty((7, len(magnitude)), np.int64), np.ones((7, len(magnitude)))
    channel[0] = (1 + (magnitude - 1) * ORIENTATIONS + orientation % ORIENTATIONS) * (magnitude > 0)
    channel[1] = SPEED.start + _SPEEDS.searchsorted(steps.speed, "right")
    channel[2] = ACCELERATION.start + _ACCELERATIONS.searchsorted(steps.acceleration, "right")
    channel[3] = CURVATURE.start + _CURVATURES.searchsorted(curvature, "right")
    channel[4] = DISTANCE
    channel[5] = SWERVE
    channel[6] = EVIDENCE.start + (0 if evidence is None else evidence.argmax(axis=0))
    weight[2] = steps.follows
    weight[3] = steps.follows & (magnitude > 0)
    weight[4] = steps.speed
    weight[5] = weight[3] * np.minimum(steps.turn * steps.speed, _SHARPEST_SWERVE)
    weight[6] = 0 if evidence is None else np.maximum(evidence.max(axis=0) - _NOTABLE, 0)
    index = channel + (vehicle * cells.size + cells.of(steps)) * CHANNELS
    return Contributions(index, np.rint(weight * (1000 * steps.seconds)).astype(np.int64))


def describe(accumulators: Accumulator, descriptor: Descriptor) -> Floats:
    """Seconds by kind, cell and bin, after any axes that stack several accumulators."""
    match descriptor:
        case "oh":
            bins = accumulators[..., AHOT].sum(axis=-1, keepdims=True)
        case "ahot":
            bins = accumulators[..., AHOT]
        case "speed":
            bins = accumulators[..., SPEED.start : CURVATURE.stop]
        case "cahot":
            bins = np.concatenate([accumulators[..., AHOT], accumulators[..., CURVATURE]], axis=-1)
    return np.asarray(bins / 1000)


def occupancy(accumulators: Accumulator) -> Floats:
    """Seconds by cell, of both kinds together."""
    return np.asarray(describe(accumulators, "oh").sum(axis=(-3, -1)))


def swerving(accumulators: Accumulator) -> tuple[Floats, Floats]:
    """By kind and cell: the summed sideways acceleration, and the seconds it is summed over."""
    return accumulators[..., SWERVE] / 1000, accumulators[..., CURVATURE].sum(axis=-1) / 1000
