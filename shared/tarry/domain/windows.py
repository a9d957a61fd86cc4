"""Fixed and sliding windows on a site's local clock.

The local clock cuts time into steps of `shift`. Each step ends one window, which reaches
`width - shift` further back in elapsed time. A repeated hour repeats its steps and a skipped
hour has none, so fixed windows always tile time exactly.
"""

from datetime import date
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import numpy.typing as npt

from tarry.domain.times import DAY, MINUTE, SECOND, Micros, to_datetime

_MINUTES_A_DAY = 1440
_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


class Window(NamedTuple):
    start: Micros
    end: Micros
    day: date
    """The local day that the slot belongs to."""
    slot: int
    """From 1."""


class Grid(NamedTuple):
    """All windows of one shape in one time zone."""

    timezone: str
    width_s: int
    shift_s: int

    @property
    def slots(self) -> int:
        return DAY // (self.shift_s * SECOND)

    def stepping_through(self, start: Micros, end: Micros) -> list[Window]:
        """The windows whose last step overlaps [start, end). A local day gives its own slots."""
        reach = (self.width_s - self.shift_s) * SECOND
        return [
            window
            # A step lasts up to a day plus a clock change, so it may begin two UTC days back.
            for utc_day in range(start // DAY - 2, end // DAY + 1)
            for window in _windows_from(self, utc_day)
            if window.end > start and window.start + reach < end
        ]

    def stepping_on(self, first: Micros, last: Micros) -> tuple[Window, ...]:
        """The windows whose last step holds any instant from `first` to `last`, both included."""
        return _stepping_on(self, first // MINUTE, last // MINUTE)

    def touching(self, first: Micros, last: Micros) -> tuple[Window, ...]:
        """The windows that hold any instant from `first` to `last`, both included."""
        return self.stepping_on(first, last + (self.width_s - self.shift_s) * SECOND)


@lru_cache(maxsize=1024)
def _stepping_on(grid: Grid, first_minute: int, last_minute: int) -> tuple[Window, ...]:
    """Every zone's rules ask for the same few windows on each write."""
    return tuple(grid.stepping_through(first_minute * MINUTE, last_minute * MINUTE + 1))


@lru_cache(maxsize=256)
def _windows_from(grid: Grid, utc_day: int) -> tuple[Window, ...]:
    """The windows whose last step begins on this UTC day."""
    shift = grid.shift_s // 60
    local = np.concatenate([_local_minutes(grid.timezone, utc_day + i) for i in range(-1, 3)])
    begins = (local[1:] % shift == 0) | (local[1:] // shift != local[:-1] // shift)
    edges = np.flatnonzero(begins) + 1
    origin = (utc_day - 1) * DAY
    reach = (grid.width_s - grid.shift_s) * SECOND
    return tuple(
        Window(
            start=origin + begin * MINUTE - reach,
            end=origin + end * MINUTE,
            day=date.fromordinal(_EPOCH_ORDINAL + minute // _MINUTES_A_DAY),
            slot=minute % _MINUTES_A_DAY // shift + 1,
        )
        for begin, end, minute in zip(
            edges.tolist(), edges[1:].tolist(), local[edges].tolist(), strict=False
        )
        if _MINUTES_A_DAY <= begin < 2 * _MINUTES_A_DAY
    )


@lru_cache(maxsize=256)
def _local_minutes(timezone: str, utc_day: int) -> npt.NDArray[np.int64]:
    """What the local clock shows at each minute of a UTC day, in minutes since 1970."""
    zone = ZoneInfo(timezone)

    def offset(minute: int) -> int:
        difference = to_datetime(minute * MINUTE).astimezone(zone).utcoffset()
        return int(difference.total_seconds() // 60) if difference else 0

    minutes = np.arange(utc_day * _MINUTES_A_DAY, (utc_day + 1) * _MINUTES_A_DAY)
    first = offset(int(minutes[0]))
    if first == offset(int(minutes[-1])):
        return minutes + first
    return np.array([minute + offset(minute) for minute in minutes.tolist()])
