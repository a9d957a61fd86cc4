"""A history as columns of values, each with its day and slot."""

from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tarry.domain.calibrated.history import History, overlapping
from tarry.domain.samples import Flags, Floats, Ints
from tarry.domain.times import SECOND, local_days
from tarry.domain.windows import Grid


class Samples(NamedTuple):
    """Windows or stays, in order of time."""

    start: Ints
    end: Ints
    day: Ints
    """An index into the history's days."""
    slot: Ints
    """From 0."""
    value: Floats

    def where(self, keep: Flags | Ints) -> "Samples":
        return Samples(
            self.start[keep], self.end[keep], self.day[keep], self.slot[keep], self.value[keep]
        )

    def per_cell(self, weights: Floats | None, days: int, slots: int) -> Floats:
        """The weights summed by day and slot; without weights, the number of samples."""
        sums = np.bincount(self.day * slots + self.slot, weights, minlength=days * slots)
        return sums.reshape(days, slots).astype(np.float64)


def visit_counts(history: History, grid: Grid) -> Samples:
    windows = _observed(history, grid)
    first, last = np.searchsorted(history.starts, [windows.start, windows.end])
    return windows._replace(value=(last - first).astype(np.float64))


def occupations(history: History, grid: Grid) -> Samples:
    windows = _observed(history, grid)
    known = history.durations > 0
    if not known.any():
        return windows
    starts = history.starts[known]
    reached = np.maximum.accumulate(_ends(history)[known])
    # Each visit adds the part of it that comes after all earlier ones have ended.
    added = reached - np.maximum(starts, np.concatenate([starts[:1], reached[:-1]]))
    occupied = added.cumsum()

    def occupied_until(times: Ints) -> Ints:
        last = np.searchsorted(starts, times, side="right") - 1
        return np.where(last < 0, 0, occupied[last] - np.maximum(reached[last] - times, 0))

    inside = occupied_until(windows.end) - occupied_until(windows.start)
    return windows._replace(value=inside / (windows.end - windows.start))


def stays(history: History, grid: Grid) -> Samples:
    """Each visit of a known length above zero, in the slot in which it starts."""
    windows = _windows(grid, tuple(history.days))
    index = np.minimum(np.searchsorted(windows.end, history.starts, "right"), len(windows.end) - 1)
    step_start = windows.start[index] + (grid.width_s - grid.shift_s) * SECOND
    on_a_day = (step_start <= history.starts) & (history.starts < windows.end[index])
    every = Samples(
        history.starts, _ends(history), windows.day[index], windows.slot[index], history.durations
    )
    return every.where(on_a_day & _measured(history))


def mean_stays(history: History, grid: Grid) -> Samples:
    """Only the windows with a stay in them."""
    windows = _observed(history, grid)
    known = _measured(history) | (history.durations == 0)
    total = np.concatenate([[0], history.durations[known].cumsum()])
    first, last = np.searchsorted(history.starts[known], [windows.start, windows.end])
    means = (total[last] - total[first]) / np.maximum(last - first, 1)
    return windows._replace(value=means).where(means > 0)


def observed_days(history: History, grid: Grid) -> float:
    return len(_observed(history, grid).start) / grid.slots


def _ends(history: History) -> Ints:
    return history.starts + (np.nan_to_num(history.durations) * SECOND).astype(np.int64)


def _measured(history: History) -> Flags:
    return (history.durations > 0) & ~overlapping(history.starts, _ends(history), history.gaps)


def _observed(history: History, grid: Grid) -> Samples:
    windows = _windows(grid, tuple(history.days))
    if not history.gaps:
        return windows
    return windows.where(~overlapping(windows.start, windows.end, history.gaps))


@lru_cache(maxsize=16)
def _windows(grid: Grid, days: tuple[date, ...]) -> Samples:
    """Cached, because all the zones of a site train on the same days."""
    rows = [
        (window.start, window.end, index, window.slot - 1)
        for index, day in enumerate(days)
        for window in grid.stepping_through(*local_days(day, day, grid.timezone))
    ]
    start, end, day, slot = np.array(rows, dtype=np.int64).T.copy()
    return Samples(start, end, day, slot, np.zeros(len(rows)))
