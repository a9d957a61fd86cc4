"""Which window and which local hour each of many instants is in."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tarry.domain.samples import Ints
from tarry.domain.times import DAY, MINUTE, Micros
from tarry.domain.windows import Grid, Window

HOURS = 48
"""Those of a weekday, then those of a Saturday or Sunday."""


class Placed(NamedTuple):
    start: Ints
    """Of the window."""
    hour: Ints
    """In which the window starts."""


def hour_of(window: Window, grid: Grid) -> int:
    return (window.slot - 1) * grid.shift_s // 3600 + 24 * (window.day.weekday() >= 5)


def window_at(time: Micros, grid: Grid) -> Window:
    return grid.stepping_on(time, time)[0]


def place(time: Ints, grid: Grid) -> Placed:
    day, minute = np.divmod(time // MINUTE, DAY // MINUTE)
    if len(day) and (day == day[0]).all():
        return Placed(*_minutes(grid, int(day[0])).take(minute, axis=1))
    placed = np.empty((2, len(time)), np.int64)
    for each in np.unique(day).tolist():
        placed[:, day == each] = _minutes(grid, each)[:, minute[day == each]]
    return Placed(*placed)


@lru_cache(maxsize=512)
def _minutes(grid: Grid, utc_day: int) -> Ints:
    windows = grid.stepping_through(utc_day * DAY, (utc_day + 1) * DAY)
    table = np.array([[w.start for w in windows], [hour_of(w, grid) for w in windows]])
    minutes = np.arange(utc_day * DAY, (utc_day + 1) * DAY, MINUTE)
    return np.asarray(table[:, table[0].searchsorted(minutes, "right") - 1])
