"""Pedestrian or vehicle: by the source's class where there is one, and otherwise by motion."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tarry.domain.movement.steps import LONGEST_SUM, Steps
from tarry.domain.samples import Flags, Floats, Ints

KINDS = ("pedestrian", "vehicle")

_VEHICLES = {"vehicle", "veh", "car", "van", "truck", "lorry", "bus", "tram", "forklift"}
_VEHICLES |= {"bicycle", "bike", "cyclist", "motorcycle", "motorbike", "scooter"}


@dataclass(frozen=True)
class Separator:
    """A logistic regression on `gait`. With all weights 0, everyone is a pedestrian."""

    weights: Floats
    bias: float

    def logits(self, steps: Steps) -> Floats:
        return self.weights @ gait(steps) + self.bias

    def vehicles(self, steps: Steps, classes: pl.Series) -> Flags:
        given = given_kinds(classes, steps.row)
        if not self.weights.any() or given.min(initial=0) >= 0:
            return given > 0
        return np.where(given < 0, self.logits(steps) > 0, given > 0)


def gait(steps: Steps) -> Floats:
    """Rows: the last few seconds' speed, its logarithm, and how much speed and heading changed."""
    changes = [np.abs(steps.acceleration), steps.turn * steps.speed]
    values = np.array([np.ones(len(steps.row)), steps.speed, *changes]) * steps.seconds
    sums = steps.recent_sums(values, LONGEST_SUM // 2)
    means = sums[1:] / np.maximum(sums[0], 1e-3)
    return np.concatenate([means[:1], np.log(means + 0.02)])


def given_kinds(classes: pl.Series, rows: Ints) -> Ints:
    """The index into `KINDS`, or −1 where the source gave no class."""
    if classes.null_count() == len(classes):
        return np.full(len(rows), -1)
    names = classes.gather(rows).to_list()
    kinds = {name: -1 if name is None else int(name.lower() in _VEHICLES) for name in set(names)}
    return np.fromiter(map(kinds.__getitem__, names), np.int64, len(names))
