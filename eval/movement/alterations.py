"""Strange tracks, each made from a real one and sampled as that one was."""

from collections.abc import Callable

import numpy as np
import polars as pl

from eval.movement.datasets import tracks_of
from tarry.domain.samples import Floats, Stretches
from tarry.domain.times import SECOND

Path = tuple[Floats, Floats]
"""Times, and a row of x and y for each."""
Box = tuple[Floats, Floats]
Alteration = Callable[[Floats, Floats, Box, np.random.Generator], Path]

_RUN = 2.5
_LEG = 3 * SECOND
_LEGS = 4


def wrong_place(time: Floats, points: Floats, box: Box, rng: np.random.Generator) -> Path:
    """Moved by a sixth of the scene's longer side, in a direction that keeps it most inside."""
    angles = rng.uniform(0, 2 * np.pi, 32)
    shifts = np.column_stack([np.cos(angles), np.sin(angles)]) * (box[1] - box[0]).max() / 6
    moved = points + shifts[:, None]
    outside = np.abs(moved - moved.clip(*box)).sum(axis=(1, 2))
    return time, moved[outside.argmin()]


def wrong_way(time: Floats, points: Floats, box: Box, rng: np.random.Generator) -> Path:
    return time[0] + time[-1] - time[::-1], points[::-1]


def running(time: Floats, points: Floats, box: Box, rng: np.random.Generator) -> Path:
    """The same path, 2.5 times as fast."""
    elapsed = time - time[0]
    kept = elapsed[: max(2, (elapsed * _RUN <= elapsed[-1]).sum())]
    return time[0] + kept, _at(kept * _RUN, elapsed, points)


def pacing(time: Floats, points: Floats, box: Box, rng: np.random.Generator) -> Path:
    """Up to 3 s from the middle of the path, walked there and back twice."""
    elapsed = time - time[0]
    leg = min(_LEG, elapsed[-1])
    new = np.arange(0, _LEGS * leg, np.median(np.diff(time)))
    along = (elapsed[-1] - leg) / 2 + leg - np.abs(new % (2 * leg) - leg)
    return time[0] + new, _at(along, elapsed, points)


def fluctuating(sigmas: float) -> Alteration:
    """The paper's Table 3: noise on each step's length, by the spread of the track's own."""

    def alter(time: Floats, points: Floats, box: Box, rng: np.random.Generator) -> Path:
        steps = np.diff(points, axis=0)
        lengths = np.hypot(*steps.T)
        noisy = np.maximum(lengths + rng.normal(0, sigmas * lengths.std(), len(lengths)), 0)
        steps = steps * (noisy / np.maximum(lengths, 1e-9))[:, None]
        return time, np.rint(np.vstack([points[:1], points[0] + steps.cumsum(axis=0)]))

    return alter


KINDS: dict[str, Alteration] = {
    "Wrong place": wrong_place,
    "Wrong way": wrong_way,
    "Running": running,
    "Pacing": pacing,
}


def altered(tracks: Stretches, alteration: Alteration, seed: int = 0) -> Stretches:
    rng, samples = np.random.default_rng(seed), tracks.samples
    points = np.column_stack([samples.x, samples.y])
    box = points.min(axis=0), points.max(axis=0)
    paths = [
        alteration(samples.time[first:end].astype(np.float64), points[first:end], box, rng)
        for first, end in zip(tracks.firsts, tracks.lasts + 1, strict=True)
    ]
    times, moved = zip(*paths, strict=True)
    track = np.repeat(np.arange(len(times)), list(map(len, times)))
    x, y = np.concatenate(moved).T
    return tracks_of(pl.DataFrame({"track": track, "time": np.concatenate(times), "x": x, "y": y}))


def _at(wanted: Floats, elapsed: Floats, points: Floats) -> Floats:
    return np.column_stack([np.interp(wanted, elapsed, each) for each in points.T])
