"""The key metrics of Le et al. over any windows, from tallies per UTC minute."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from tarry.domain.samples import Floats, Ints
from tarry.domain.settings import Settings
from tarry.domain.times import SECOND
from tarry.domain.windows import Grid, Window

Metric = Literal["visits", "occupation", "max_duration", "mean_duration"]

_DAY_S = 86_400


class WindowSettings(Settings):
    width: int = Field(3600, ge=60, le=_DAY_S, multiple_of=60, description="Seconds.")
    shift: int | None = Field(
        None, ge=60, le=_DAY_S, multiple_of=60, description="Seconds. Default: the width."
    )

    @model_validator(mode="after")
    def _steps_through_a_day(self) -> Self:
        shift = self.shift or self.width
        if _DAY_S % shift:
            raise ValueError(f"shift must divide a day, and {shift} s does not")
        if shift > self.width:
            raise ValueError("shift must not be more than width")
        return self

    def grid(self, timezone: str) -> Grid:
        return Grid(timezone, self.width, self.shift or self.width)


class Minutes(NamedTuple):
    """Tallies of the visits that start in each minute. Sorted; empty minutes are left out."""

    minute: Ints
    visits: Ints
    timed: Ints
    """How many of them have a known length."""
    total: Ints
    longest: Ints


class Busy(NamedTuple):
    """The sorted, disjoint spans with anyone inside."""

    start: Ints
    end: Ints


def visit_values(metric: Metric, minutes: Minutes, windows: Sequence[Window]) -> Floats:
    edges = np.searchsorted(minutes.minute, _edges(windows))

    def sums(column: Ints) -> Floats:
        first, stop = np.concatenate([[0], np.cumsum(column)])[edges].T
        return np.asarray(stop - first, np.float64)

    if metric == "visits":
        return sums(minutes.visits)
    if metric == "mean_duration":
        return sums(minutes.total) / np.maximum(sums(minutes.timed), 1) / SECOND
    longest = np.maximum.reduceat(np.append(minutes.longest, 0), edges.ravel())[::2]
    return np.where(edges[:, 0] < edges[:, 1], longest, 0) / SECOND


def occupation_values(busy: Busy, windows: Sequence[Window]) -> Floats:
    edges = _edges(windows)
    begun = np.searchsorted(busy.start, edges)
    totals = np.concatenate([[0], np.cumsum(busy.end - busy.start)])
    overhang = np.maximum(np.concatenate([[0], busy.end])[begun] - edges, 0) * (begun > 0)
    before = totals[begun] - overhang
    return np.asarray(np.diff(before)[:, 0] / np.diff(edges)[:, 0])


def _edges(windows: Sequence[Window]) -> Ints:
    return np.array([window[:2] for window in windows], np.int64).reshape(-1, 2)
