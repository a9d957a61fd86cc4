"""A row of numbers for each whole track, about how it moves and never about where."""

import numpy as np
import numpy.typing as npt

from tarry.domain.movement.steps import MEMORY, Steps, moments, steps_of
from tarry.domain.samples import Flags, Floats, Stretches
from tarry.domain.times import SECOND

Vectors = npt.NDArray[np.complexfloating]
"""In the plane, as x + iy."""

BRISK = 0
"""The column with the log of the speed that a track passes for a tenth of its time."""

_SPANS = (1, 75_000, 150_000, 300_000, 600_000)
"""In microseconds: from one sample to the next, and by doublings up to a footstep."""


def summarise(tracks: Stretches, pace: float) -> Floats:
    by_second = steps_of(tracks, pace)
    by_sample = steps_of(tracks, pace, moments(tracks, beat=1))
    speeds = _quantiles(by_second, by_second.speed, by_second.seconds > 0, (0.9, 0.5, 0.1, 1))
    points = np.asarray(tracks.samples.x + 1j * tracks.samples.y, np.complex128) / pace
    return np.column_stack(
        [*_log(speeds), *speeds, *_texture(by_sample), *_sway(by_sample, points)]
    )


def _sway(steps: Steps, points: Vectors) -> list[Floats]:
    """Acceleration along and across the way, and turning, over each span.

    A walker sways from side to side with each footstep, and a car does not, however slow it is.
    """
    clock, columns = steps.clock, list[Floats]()
    for span in _SPANS:
        before = (clock.searchsorted(clock - span, "right") - 1).clip(0)
        after = clock.searchsorted(clock + span).clip(0, len(clock) - 1)
        elapsed = np.array([clock - clock[before], clock[after] - clock])
        whole = (elapsed.min(axis=0) >= span) & (elapsed.max(axis=0) < MEMORY)
        seconds = (elapsed / SECOND).clip(1e-3)
        came, goes = np.array([points - points[before], points[after] - points]) / seconds
        change = (goes - came) * np.exp(-1j * np.angle(came + goes)) / seconds.mean(axis=0)
        turn = np.abs(np.angle(goes * came.conj())) / seconds.mean(axis=0)
        along, across = (_mean(steps, np.abs(each), whole) for each in (change.real, change.imag))
        own = _log(np.array([along, across, *_quantiles(steps, turn, whole, (0.5,))]))
        # A track that is too short for a span keeps the figures of the span before.
        long_enough = np.bincount(steps.stretch, whole) > 0
        columns.extend(np.where(long_enough, own, columns[-3:]) if columns else own)
    return columns


def _texture(steps: Steps) -> list[Floats]:
    """How speed and heading vary from one sample to the next."""

    def mean(values: Floats | Flags, weights: Floats = steps.seconds) -> Floats:
        return _mean(steps, values, weights)

    speed = mean(steps.speed)
    usual = speed[steps.stretch] + 1e-3
    off = steps.speed - speed[steps.stretch]
    spread = np.sqrt(mean(off**2)) + 1e-6
    velocity, around = steps.vx + 1j * steps.vy, _around(steps)
    astray = np.abs(np.sin(steps.heading - np.angle(around)))
    surprise = (velocity - around) * np.exp(-1j * steps.heading)
    along, across = np.abs(surprise.real), np.abs(surprise.imag)
    wobble = np.abs(steps.speed - np.abs(around))
    paired, sideways = _unbroken(steps, 1), steps.turn * steps.speed
    jerk = np.diff(steps.acceleration, prepend=0) * (_unbroken(steps, 2) > 0)
    changes = steps.acceleration, sideways, jerk
    moved = paired * (steps.speed > 0) * (np.roll(steps.speed, 1) > 0)

    def correlation(a: Floats, b: Floats) -> Floats:
        a, b = (each - mean(each, moved)[steps.stretch] for each in (a, b))
        return mean(a * b, moved) / np.sqrt(mean(a * a, moved) * mean(b * b, moved) + 1e-12)

    return [
        *_log(_quantiles(steps, steps.speed, steps.seconds > 0, (0.9, 0.5, 0.1, 0, 1))),
        *map(_log, [speed, spread, mean(along), mean(across), mean(wobble)]),
        *(
            _log(mean(np.abs(each), paired))
            for each in (*changes, steps.turn, astray * steps.speed)
        ),
        *(_log(np.sqrt(mean(each**2, paired))) for each in changes),
        *(mean(np.log(each / usual + 0.1)) for each in (steps.speed, along, across)),
        *(mean(off * np.roll(off, lag), _unbroken(steps, lag)) / spread**2 for lag in (1, 2)),
        correlation(steps.speed, astray),
        correlation(wobble, astray * steps.speed),
        mean(astray, moved),
        mean(steps.speed == 0),
        mean(steps.speed > 2 * usual),
        np.sqrt(mean((steps.speed == 0) & (np.abs(around) > 0.8 * usual))),
        np.sqrt(mean(steps.speed < 0.1 * usual)),
        np.tanh(mean(off**3) / spread**3),
        spread / (speed + 0.01),
        np.hypot(mean(steps.vx), mean(steps.vy)) / (speed + 0.01),
        np.log1p(np.bincount(steps.stretch, steps.seconds)),
    ]


def _around(steps: Steps) -> Vectors:
    """The mean velocity of the two steps on either side, within the track."""
    total, weight = np.zeros(len(steps.row), np.complex128), np.full(len(steps.row), 1e-9)
    for lag in (-2, -1, 1, 2):
        unwrapped = (steps.row - np.roll(steps.row, lag)) * lag > 0
        within = unwrapped & (np.roll(steps.stretch, lag) == steps.stretch)
        seconds = np.roll(steps.seconds, lag) * within
        total += np.roll(steps.vx + 1j * steps.vy, lag) * seconds
        weight += seconds
    return np.asarray(total / weight)


def _unbroken(steps: Steps, lag: int) -> Floats:
    """Each step's seconds, if `lag` steps lead into it."""
    led = np.all([np.roll(steps.follows, n) for n in range(lag)], axis=0)
    return np.where(led, steps.seconds, 0)


def _log(values: Floats) -> Floats:
    return np.log(values + 0.003)


def _mean(steps: Steps, values: Floats | Flags, weights: Floats | Flags) -> Floats:
    total = np.bincount(steps.stretch, weights)
    return np.bincount(steps.stretch, values * weights) / np.maximum(total, 1e-9)


def _quantiles(steps: Steps, values: Floats, kept: Flags, shares: tuple[float, ...]) -> Floats:
    """By share and track. A track with nothing kept has 0."""
    ordered = np.append(values[kept][np.lexsort((values[kept], steps.stretch[kept]))], 0)
    sizes = np.bincount(steps.stretch, kept).astype(np.int64)
    ranks = np.rint(np.outer(shares, sizes - 1)).astype(np.int64)
    return ordered[np.where(sizes, sizes.cumsum() - sizes + ranks, -1)]
