"""From samples to moments, and the step (the paper's tracklet) that leads to each.

A moment is a track's first sample in a whole second. Nothing else is looked at, so the rate of
sampling does not matter, and a track's moments are all of it that needs keeping.
"""

from typing import NamedTuple

import numpy as np

from tarry.domain.samples import Flags, Floats, Ints, Stretches, begins
from tarry.domain.times import SECOND, Micros

MEMORY = 15 * SECOND
"""Nothing at a moment depends on a sample from before `remembered_from` that moment."""

LONGEST_SUM = 10 * SECOND
"""What is left of the memory after a step has looked at the steps before it."""

STILL = 0.25
"""In paces: a scene's usual walking speed is 1, and a length of 1 is a second's walk."""

_LONGEST_STEP = 2_500_000
_REACH = 3_500_000
_JUMP_REACH = 1_500_000
_JUMP = 5.0
_SHORTEST_TIMED_S = 0.5
_FIXED_POINT = 2.0**16


class Steps(NamedTuple):
    """A row for each moment. One that no step leads to has no seconds and no motion."""

    row: Ints
    """Among the samples."""
    stretch: Ints
    time: Ints
    clock: Ints
    """Runs with time along unbroken steps, and leaps past the memory at each break."""
    seconds: Floats
    x: Floats
    """This, `y` and `z` are the middle of the step."""
    y: Floats
    z: Floats
    vx: Floats
    vy: Floats
    speed: Floats
    heading: Floats
    """From −π to π."""
    appears: Flags
    """Whether it is the first step since the track came into view. An id swap is no appearance."""
    follows: Flags
    """Whether another step leads into this one. If not, the next two are 0."""
    acceleration: Floats
    turn: Floats
    """The change of heading, in radians a second, whichever way."""

    def recent_sums(self, values: Floats, span: Micros) -> Floats:
        """For each row of `values`, its sum over the unbroken steps that ended within `span`.

        The running total is in integers, or its rounding would depend on the batch.
        """
        totals = np.zeros((len(values), len(self.row) + 1), np.int64)
        np.cumsum((values * _FIXED_POINT).astype(np.int64), axis=1, out=totals[:, 1:])
        oldest = self.clock.searchsorted(self.clock - span, "right")
        return (totals[:, 1:] - totals.take(oldest, axis=1)) / _FIXED_POINT

    def doubling_back(self) -> Floats:
        """How far each step goes against the last but one, which lies before any turn."""
        against = np.zeros(len(self.row))
        product = self.vx[3:] * self.vx[1:-2] + self.vy[3:] * self.vy[1:-2]
        near = self.clock[3:] - self.clock[:-3] <= _REACH
        against[3:] = np.sqrt(np.maximum(-product, 0)) * near
        # The cap keeps one fast turn from counting as several.
        return np.minimum(np.maximum(against - STILL / 2, 0), 1 - STILL) * self.seconds


def remembered_from(time: Micros) -> Micros:
    """The earliest sample that can bear on a moment at `time` or later."""
    return time // SECOND * SECOND - MEMORY


def moments(stretches: Stretches, beat: Micros = SECOND) -> Ints:
    """Their rows among the samples."""
    first = begins(stretches.samples.time // beat)
    first[stretches.firsts] = True
    return first.nonzero()[0]


def tails(stretches: Stretches) -> Stretches:
    """Of each stretch, all that the samples to come can depend on: at most 16 rows."""
    rows, time = moments(stretches), stretches.samples.time
    stretch = stretches.firsts.searchsorted(rows, "right") - 1
    kept = time[rows] // SECOND >= (time[stretches.lasts][stretch] - MEMORY) // SECOND
    return Stretches(stretches.samples.take(rows[kept]), begins(stretch[kept]).nonzero()[0])


def steps_of(stretches: Stretches, pace: float, rows: Ints | None = None) -> Steps:
    """`pace` is a second's walk in the site's units. `rows` are the moments, if at hand."""
    samples = stretches.samples
    rows = moments(stretches) if rows is None else rows
    stretch = stretches.firsts.searchsorted(rows, "right") - 1
    time, x, y, z = samples.time[rows], samples.x[rows], samples.y[rows], samples.z[rows]
    before = np.arange(-1, len(rows) - 1)
    elapsed, dx, dy = time - time[before], x - x[before], y - y[before]
    seen = ~begins(stretch) & (elapsed <= _LONGEST_STEP)
    joined = seen & ~_jumps(dx / pace, dy / pace, elapsed, seen, before)

    seconds = elapsed * joined / SECOND
    rate = joined / (pace * np.maximum(seconds, 1e-3))
    vx, vy = dx * rate, dy * rate
    speed, heading = np.sqrt(vx * vx + vy * vy), np.arctan2(vy, vx)
    follows = joined & joined[before] & (elapsed + elapsed[before] <= _REACH)
    per_second = follows * 2 / np.maximum(seconds + seconds[before], 1e-3)
    turn = np.pi - np.abs(np.abs(heading - heading[before]) - np.pi)
    half = joined / 2
    return Steps(
        rows,
        stretch,
        time,
        np.where(joined, elapsed, 2 * MEMORY).cumsum(),
        seconds,
        x - dx * half,
        y - dy * half,
        np.where(joined, (z + z[before]) / 2, z),
        vx,
        vy,
        speed,
        heading,
        joined & ~seen[before],
        follows,
        (speed - speed[before]) * per_second,
        turn * per_second,
    )


def _jumps(dx: Floats, dy: Floats, elapsed: Ints, seen: Flags, before: Ints) -> Flags:
    """Id swaps: far too fast for a walk, and unlike the step before, as a car's would not be."""
    rate = seen / np.maximum(elapsed / SECOND, _SHORTEST_TIMED_S)
    vx, vy = dx * rate, dy * rate
    fast = vx * vx + vy * vy > _JUMP**2
    if not fast.any():
        return fast
    known = elapsed[before] <= _JUMP_REACH
    return np.asarray(fast & (np.hypot(vx - vx[before] * known, vy - vy[before] * known) > _JUMP))
