"""A grid of cells over a scene."""

from typing import NamedTuple

import numpy as np

from tarry.domain.movement.settings import Shape
from tarry.domain.movement.steps import Steps
from tarry.domain.samples import Floats, Ints

Point = tuple[float, float, float]


class Cells(NamedTuple):
    """Numbered along x, then y, then z. Whatever is outside belongs to the nearest cell."""

    low: Point
    high: Point
    shape: Shape

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    def of(self, steps: Steps) -> Ints:
        """A step with no height is in the lowest layer."""
        columns, rows, layers = self.shape
        cell = self._along(0, steps.x) + columns * self._along(1, steps.y)
        return cell + columns * rows * self._along(2, steps.z) if layers > 1 else cell

    def centre(self, cell: int) -> Point:
        index = np.array(np.unravel_index(cell, self.shape, order="F"))
        x, y, z = self.low + (index + 0.5) * np.subtract(self.high, self.low) / self.shape
        return float(x), float(y), float(z)

    def _along(self, axis: int, values: Floats) -> Ints:
        low, count = self.low[axis], self.shape[axis]
        scaled = (values - low) * (count / (self.high[axis] - low))
        return np.asarray(np.fmin(np.fmax(scaled, 0), count - 1), np.int64)
