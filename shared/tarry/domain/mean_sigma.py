"""The method of Le et al. 2018: each slot's mean and deviation over the normal days."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from tarry.domain.samples import Floats
from tarry.domain.windows import Grid, Window


class MeanSigma(msgspec.Struct, frozen=True, tag="mean_sigma", tag_field="method"):
    """By slot, from the first. None where no training day had the slot: a skipped hour."""

    means: list[float | None]
    stds: list[float | None]

    @classmethod
    def fit(cls, grid: Grid, windows: Sequence[Window], values: Floats) -> Self:
        """As published, σ divides by the number of days, and an empty window counts as 0."""
        slots = np.array([window.slot - 1 for window in windows], np.int64)
        counts = np.bincount(slots, minlength=grid.slots)
        means = np.bincount(slots, values, grid.slots) / np.maximum(counts, 1)
        squares = np.bincount(slots, (values - means[slots]) ** 2, grid.slots)
        stds = np.sqrt(squares / np.maximum(counts, 1))

        def where_seen(column: Floats) -> list[float | None]:
            return [
                float(value) if seen else None for value, seen in zip(column, counts, strict=True)
            ]

        return cls(where_seen(means), where_seen(stds))

    def threshold(self, slot: int, alpha: float) -> float | None:
        mean, std = self.means[slot - 1], self.stds[slot - 1]
        return None if mean is None or std is None else mean + alpha * std
