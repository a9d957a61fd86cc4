"""Training's memory and time on generated tracks: `python -m eval.movement.scale`."""

import resource
import time
from collections.abc import Iterator

import numpy as np
import polars as pl

from tarry.domain.movement.settings import MovementSettings
from tarry.domain.samples import Samples, Stretches
from tarry.domain.times import DAY, SECOND
from tarry_training.movement.fit import fit

_CHUNKS, _TRACKS, _LENGTH = 100, 1000, 500


class _Generated:
    """Winding walks at 10 Hz, spread over 60 days."""

    def __iter__(self) -> Iterator[Stretches]:
        for chunk in range(_CHUNKS):
            rng, shape = np.random.default_rng(chunk), (_TRACKS, _LENGTH)
            heading = rng.uniform(0, 7, (_TRACKS, 1)) + rng.normal(0, 0.05, shape).cumsum(axis=1)
            x, y = (
                (rng.uniform(0, 100, (_TRACKS, 1)) + 0.14 * along(heading).cumsum(axis=1)).ravel()
                for along in (np.cos, np.sin)
            )
            times = rng.integers(0, 60 * DAY, (_TRACKS, 1)) + np.arange(_LENGTH) * (SECOND // 10)
            track = np.repeat(np.arange(_TRACKS) + chunk * _TRACKS, _LENGTH)
            classes = pl.repeat("person", len(x), eager=True)
            z, history = np.full(len(x), np.nan), np.zeros(len(x), np.bool_)
            yield Stretches.of_whole_tracks(
                Samples(track, times.ravel(), x, y, z, history, classes)
            )


if __name__ == "__main__":
    began = time.perf_counter()
    fit(_Generated(), MovementSettings(), units="m", timezone="UTC")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    seconds = time.perf_counter() - began
    print(f"{_CHUNKS * _TRACKS * _LENGTH:,} positions: {seconds:.0f} s, at most {peak:.2f} GB")
