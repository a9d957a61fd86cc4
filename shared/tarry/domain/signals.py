"""What a tracker says of a track besides its positions: it is idle, renamed, or at an end.

A signal speaks of the pause after the track's last sample at or before it, and counts only if the
track had not timed out by then. So its meaning depends on the log alone, not on when it arrived.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tarry.domain.samples import Ints
from tarry.domain.sources import Source
from tarry.domain.times import Micros

Kind = Literal["idle", "rename", "end"]

_AT_EQUAL_TIMES = {"idle": 0, "rename": 1, "end": 2}


class Signal(NamedTuple):
    time: Micros
    kind: Kind
    successor: str = ""
    """The id that a renamed track goes on under."""


class Pause(NamedTuple):
    """The time after a sample, as signals describe it."""

    until: Micros
    """When the track ended, or else when it times out."""
    idle: bool = False
    ended: bool = False
    successor: str | None = None


def pauses(times: Ints, signals: Iterable[Signal], source: Source) -> dict[int, Pause]:
    """By index into one track's sorted `times`: the pauses that signals speak of."""
    found: dict[int, Pause] = {}
    for time, kind, successor in sorted(signals, key=_in_order):
        row = int(times.searchsorted(time, "right")) - 1
        if row < 0:
            continue
        seen = int(times[row])
        pause = found.get(row, Pause(seen + source.track_timeout))
        if pause.ended or time > pause.until:
            continue
        if kind == "idle":
            found[row] = Pause(seen + source.longest_pause, idle=True)
        else:
            found[row] = Pause(time, pause.idle, ended=True, successor=successor or None)
    return found


def _in_order(signal: Signal) -> tuple[Micros, int, str]:
    return signal.time, _AT_EQUAL_TIMES[signal.kind], signal.successor
