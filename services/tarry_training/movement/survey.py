"""The first pass over the tracks: when there is data, where, and a fair sample of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tarry.domain.errors import Invalid
from tarry.domain.movement.calendar import place
from tarry.domain.movement.cells import Cells, Point
from tarry.domain.movement.model import Units
from tarry.domain.movement.settings import Shape
from tarry.domain.movement.steps import moments, steps_of
from tarry.domain.samples import Floats, Ints, Samples, Stretches, begins, ends
from tarry.domain.times import DAY, SECOND, local_date
from tarry.domain.windows import Grid

_PIECES = 3000
_PIECE = 30 * SECOND
_PIECE_ROWS = 900
_LEAST_PIECES = 20
_LEAST_SECONDS = 200
_LEAST_EXTENT = {"m": 1.0, "px": 10.0}
WALK_M = 1.4
_STRAYS = 0.0005


@dataclass(frozen=True)
class Survey:
    positions: int
    windows: Ints
    """The starts of those with activity."""
    days: float
    pieces: Stretches
    """Of tracks, each up to half a minute long."""
    pace: float
    low: Point
    high: Point

    def cells(self, shape: Shape) -> Cells:
        """A scene with no heights has one layer."""
        layers = shape[2] if self.high[2] > self.low[2] else 1
        return Cells(self.low, self.high, (shape[0], shape[1], layers))


def survey(
    chunks: Iterable[Stretches], units: Units, grid: Grid, rng: np.random.Generator
) -> Survey:
    positions, windows = 0, np.zeros(0, np.int64)
    pieces, lots = None, np.zeros(0)
    for chunk in chunks:
        positions += chunk.samples.size
        windows = np.union1d(windows, place(chunk.samples.time[moments(chunk)], grid).start)
        pieces, lots = _draw(chunk, pieces, lots, rng)
    if pieces is None or len(lots) < _LEAST_PIECES:
        raise Invalid(
            f"Too little data: {positions} positions make {len(lots)} tracks of up to half a "
            f"minute, and at least {_LEAST_PIECES} are needed. Train on more days."
        )
    low, high = _extent(pieces.samples, units)
    pace = WALK_M if units == "m" else _pace(pieces, math.dist(low, high))
    seconds = steps_of(pieces, pace).seconds.sum()
    if seconds < _LEAST_SECONDS:
        raise Invalid(
            f"Too little data: tracks were followed for {seconds:.0f} s, and at least "
            f"{_LEAST_SECONDS} s are needed. Positions must come about once a second or faster."
        )
    dates = {local_date(start, grid.timezone) for start in windows.tolist()}
    days = min(len(dates), (int(np.ptp(windows)) + grid.width_s * SECOND) / DAY)
    return Survey(positions, windows, days, pieces, float(pace), low, high)


def select(stretches: Stretches, chosen: Ints) -> Stretches:
    return _cut(stretches.samples, stretches.firsts[chosen], stretches.lasts[chosen])


def _cut(samples: Samples, firsts: Ints, lasts: Ints) -> Stretches:
    sizes = lasts - firsts + 1
    starts = sizes.cumsum() - sizes
    rows = np.arange(sizes.sum()) + np.repeat(firsts - starts, sizes)
    return Stretches(samples.take(rows), starts)


def _draw(
    chunk: Stretches, kept: Stretches | None, lots: Floats, rng: np.random.Generator
) -> tuple[Stretches, Floats]:
    """Every piece draws a lot, and the lowest lots so far are kept."""
    time = chunk.samples.time
    starts = np.repeat(time[chunk.firsts], chunk.lasts - chunk.firsts + 1)
    first = begins((time - starts) // _PIECE)
    first[chunk.firsts] = True
    firsts = np.flatnonzero(first)
    lasts = np.minimum(ends(firsts, len(time)), firsts + _PIECE_ROWS - 1)
    track = chunk.firsts.searchsorted(firsts, "right") - 1
    # An id that stands somewhere for hours must not crowd out the others.
    drawn = rng.random(len(firsts)) * np.sqrt(np.bincount(track)[track])
    lots = np.concatenate([lots, drawn])
    winners = np.sort(np.argsort(lots, kind="stable")[:_PIECES])
    before = len(lots) - len(drawn)
    fresh = winners[winners >= before] - before
    pieces = _cut(chunk.samples, firsts[fresh], lasts[fresh])
    if kept is not None:
        kept = select(kept, winners[winners < before])
        pieces = Stretches(
            Samples.concat([kept.samples, pieces.samples]),
            np.concatenate([kept.firsts, pieces.firsts + kept.samples.size]),
        )
    return pieces, lots[winners]


def _extent(samples: Samples, units: Units) -> tuple[Point, Point]:
    heights = samples.z[~np.isnan(samples.z)]
    columns = samples.x, samples.y, heights if len(heights) else np.zeros(1)
    low, high = np.array([np.quantile(each, [_STRAYS, 1 - _STRAYS]) for each in columns]).T
    sides, least = (high - low)[:2], _LEAST_EXTENT[units]
    if sides.max() < least:
        raise Invalid(
            f"The scene has no extent: its positions lie within {sides[0]:.2g} by {sides[1]:.2g} "
            f"{units}. Check the source's coordinates and the site's units."
        )
    # Tracks along one line still need cells with an area.
    padding = np.append(np.maximum(least - sides, 0) / 2, 0)
    return tuple((low - padding).tolist()), tuple((high + padding).tolist())


def _pace(pieces: Stretches, diagonal: float) -> float:
    """The median speed of the pieces that go somewhere."""
    steps = steps_of(pieces, diagonal)
    seconds, path, dx, dy = (
        np.bincount(steps.stretch, each * steps.seconds)
        for each in (1, steps.speed, steps.vx, steps.vy)
    )
    going = (seconds >= 2) & (np.hypot(dx, dy) > 0.7 * path)
    if not going.any():
        raise Invalid("Too little data: no track goes anywhere for 2 s or more.")
    return diagonal * float(np.median(path[going] / seconds[going]))
