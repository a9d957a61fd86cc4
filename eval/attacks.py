"""Attacks sized to a zone, to be added to its real visits one at a time."""

import math
from datetime import date
from typing import NamedTuple

import numpy as np

from eval.datasets import visit
from tarry.domain.times import DAY, MINUTE, from_seconds, local_days
from tarry.domain.visits import Visit

_BURST = 30 * MINUTE
_FIRST_TRACK_ID = 10**9


class Attacks(NamedTuple):
    long_stays: list[list[Visit]]
    bursts: list[list[Visit]]


def draw(visits: list[Visit], days: list[date], count: int, rng: np.random.Generator) -> Attacks:
    """Each begins on one of `days`, at the time of day of one of the zone's visits."""
    starts = np.array([each.start for each in visits])
    seconds = np.array([each.seconds for each in visits if each.timed])
    stay = from_seconds(3 * np.quantile(seconds, 0.99))
    _, counts = np.unique(starts // _BURST, return_counts=True)
    people = max(5, math.ceil(2 * np.quantile(counts, 0.99)))
    midnights = [local_days(day, day, "UTC")[0] for day in days]

    def beginnings() -> list[int]:
        times: list[int] = (rng.choice(midnights, count) + rng.choice(starts, count) % DAY).tolist()
        return times

    def burst(start: int) -> list[Visit]:
        arrivals = np.sort(start + rng.integers(_BURST, size=people)).tolist()
        # With no length, a burst can only be caught for its numbers or its hour.
        return [visit(_FIRST_TRACK_ID + n, time, time) for n, time in enumerate(arrivals)]

    return Attacks(
        [[visit(_FIRST_TRACK_ID, start, start + stay)] for start in beginnings()],
        [burst(start) for start in beginnings()],
    )
