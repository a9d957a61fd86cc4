"""What the tracker and the card readers report of the day's movements."""

import numpy as np
import numpy.typing as npt
import polars as pl

from tarry.domain.times import SECOND, Micros
from tarry.simulator.movements import Swipe, Walk

CAMERAS = "cameras"
READERS = "readers"

_PERIOD_S = 0.4
_JITTER_M = 0.06
_SWAY_M = 0.08
_SWAY_SAMPLES = 8
_DROPPED = 0.03
_ID_SWITCH = 0.02


def positions(
    walks: list[Walk], switchable: int, midnight: Micros, first_id: int, rng: np.random.Generator
) -> pl.DataFrame:
    """Walk i is track `first_id + 2i`, and the next number if the tracker switches its id.

    Only the first `switchable` walks can switch, which lets an attack name its one track.
    """
    times = [np.arange(walk.knots[0][0], walk.knots[-1][0], _PERIOD_S) for walk in walks]
    lengths = np.array([len(samples) for samples in times])
    walk = np.repeat(np.arange(len(walks)), lengths)
    time = np.concatenate(times)

    # With the walks laid end to end on one axis, one interpolation serves them all.
    apart_s = 2 * 86_400
    knots = np.array([(t + i * apart_s, x, y) for i, w in enumerate(walks) for t, x, y in w.knots])
    x, y = (
        np.interp(time + walk * apart_s, knots[:, 0], knots[:, axis]) + _noise(len(time), rng)
        for axis in (1, 2)
    )

    switches = (rng.random(len(walks)) < _ID_SWITCH) & (np.arange(len(walks)) < switchable)
    switch_at = lengths.cumsum() - rng.random(len(walks)) * lengths
    switched = switches[walk] & (np.arange(len(time)) > switch_at[walk])
    return (
        pl.DataFrame(
            {
                "source": pl.repeat(CAMERAS, len(time), eager=True),
                "track": pl.Series(first_id + 2 * walk + switched).cast(pl.String),
                "time": _instants(time, midnight),
                "x": x.round(2),
                "y": y.round(2),
                "class": pl.Series([w.role for w in walks]).gather(walk),
            }
        )
        .filter(rng.random(len(time)) > _DROPPED)
        .sort("time", "track")
    )


def events(swipes: list[Swipe], midnight: Micros) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "source": [READERS] * len(swipes),
            "track": [swipe.badge for swipe in swipes],
            "time": _instants(np.array([swipe.time for swipe in swipes]), midnight),
            "zone": [swipe.zone for swipe in swipes],
            "type": [swipe.type for swipe in swipes],
        }
    ).sort("time", "track")


def _noise(count: int, rng: np.random.Generator) -> npt.NDArray[np.float64]:
    """A tracker's error from frame to frame, on top of the slow sway of a body."""
    steps = rng.normal(0, _SWAY_M / np.sqrt(_SWAY_SAMPLES), count)
    return np.convolve(steps, np.ones(_SWAY_SAMPLES), "same") + rng.normal(0, _JITTER_M, count)


def _instants(seconds: npt.NDArray[np.float64], midnight: Micros) -> pl.Series:
    milliseconds = np.round(seconds * 1000).astype(np.int64)
    return pl.Series(midnight + milliseconds * (SECOND // 1000)).cast(pl.Datetime("us", "UTC"))
