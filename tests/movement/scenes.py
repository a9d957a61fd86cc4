"""A hall in metres. Around noon people walk east at y = 2 and west at y = 8, where some wait."""

from functools import cache

import numpy as np
import polars as pl

from tarry.domain.movement.settings import MovementSettings
from tarry.domain.samples import Samples, Stretches
from tarry.domain.times import DAY, HOUR, SECOND
from tarry_training.movement.fit import fit

MONDAY = 20_458 * DAY
NOON = MONDAY + 14 * DAY + 12 * HOUR


def track(knots, start=NOON, hz=5, number=0, class_=None, z=np.nan, seconds=None):
    """Through the knots, each of which is seconds, x and y."""
    times, xs, ys = np.array(knots, float).T
    seconds = np.arange(0, times[-1] + 1e-9, 1 / hz) if seconds is None else np.array(seconds)
    count = len(seconds)
    return Samples(
        np.full(count, number),
        start + np.rint(seconds * SECOND).astype(np.int64),
        np.interp(seconds, times, xs),
        np.interp(seconds, times, ys),
        np.full(count, z),
        np.zeros(count, bool),
        pl.Series([class_] * count, dtype=pl.String),
    )


def together(*tracks):
    numbered = [each._replace(track_id=np.full(each.size, n)) for n, each in enumerate(tracks)]
    return Stretches.of_whole_tracks(Samples.concat(numbered))


def passer_by(start, rng):
    seconds, off = 40 / rng.normal(1.3, 0.12), rng.normal(0, 0.3)
    if rng.random() < 0.5:
        knots = [(0, 0, 2 + off), (seconds, 40, 2 + off)]
    else:
        wait, y = 40 * (rng.random() < 0.3), 8 + off
        knots = [(0, 40, y), (seconds * 0.7, 12, y), (seconds * 0.7 + wait, 12, y)]
        knots.append((seconds + wait, 0, y))
    walk = track(knots, start, hz=3)
    return walk._replace(
        x=walk.x + rng.normal(0, 0.04, walk.size), y=walk.y + rng.normal(0, 0.04, walk.size)
    )


def days(first, count, people=120):
    rng = np.random.default_rng(first)
    return [
        passer_by(MONDAY + day * DAY + int(rng.uniform(11, 13) * HOUR), rng)
        for day in range(first, first + count)
        for _ in range(people)
    ]


def learn(tracks, **settings):
    chunks = [together(*tracks[at : at + 400]) for at in range(0, len(tracks), 400)]
    settings = MovementSettings(**{"autoencoder": False, **settings})
    return fit(chunks, settings, units="m", timezone="UTC")


@cache
def hall():
    return learn(days(0, 7), autoencoder=True)
