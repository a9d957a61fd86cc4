"""A seeded hall with 50 zones, and people who walk through it, stop, and leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from tarry.domain.times import SECOND, Micros

PEOPLE = 200
FRAMES_A_SECOND = 10
WIDTH_M, DEPTH_M = 100, 50

_FRAME = SECOND // FRAMES_A_SECOND


def zones(halls: int = 1) -> dict[str, dict[str, Any]]:
    """Circles and irregular polygons, one in each 10 m square. They cover a quarter of the hall."""
    rng = np.random.default_rng(0)
    shapes: dict[str, dict[str, Any]] = {}
    for number in range(50 * halls):
        center = np.array([number % 10, number // 10]) * 10.0 + 5
        if number % 5 == 0:
            shapes[f"z{number}"] = {"circle": {"center": center.tolist(), "radius": 3}}
            continue
        angles = np.linspace(0, 2 * np.pi, rng.integers(4, 10), endpoint=False)
        spokes = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(2.4, 3.8, (len(angles), 1))
        shapes[f"z{number}"] = {"polygon": (center + spokes).round(2).tolist()}
    return shapes


def crowd(seed: int, start: Micros, frames: int, people: int = PEOPLE) -> pl.DataFrame:
    """`track`, `time`, `x` and `y`, frame after frame. Ids change about once a minute."""
    return next(lasting_crowd(seed, start, frames, people))


def lasting_crowd(seed: int, start: Micros, frames: int, people: int) -> Iterator[pl.DataFrame]:
    """The same people without end, so many frames at a time."""
    rng = np.random.default_rng(seed)
    shape = (frames, people)
    pace = rng.uniform(0.9, 1.7, people) / FRAMES_A_SECOND
    totals: dict[str, Any] = {
        "heading": rng.uniform(0, 2 * np.pi, people),
        "x": rng.uniform(0, WIDTH_M, people),
        "y": rng.uniform(0, DEPTH_M, people),
    }

    def summed(name: str, changes: Any) -> Any:
        sums = totals.get(name, 0) + changes.cumsum(axis=0)
        totals[name] = sums[-1]
        return sums

    def bounced(free: Any, size: float) -> Any:
        inside = size - np.abs(free % (2 * size) - size)
        return (inside + rng.normal(0, 0.03, shape)).round(3).ravel()

    for first in count(start, frames * _FRAME):
        heading = summed("heading", rng.normal(0, 0.04, shape))
        step = pace * (summed("moods", rng.random(shape) < 1 / 150) % 4 != 3)
        life = summed("lives", rng.random(shape) < 1 / 600)
        yield pl.DataFrame(
            {
                "track": (seed * 10**7 + life * 1000 + np.arange(people)).ravel(),
                "time": np.repeat(first + np.arange(frames) * _FRAME, people),
                "x": bounced(summed("x", step * np.cos(heading)) + life * 37.0, WIDTH_M),
                "y": bounced(summed("y", step * np.sin(heading)) + life * 37.0, DEPTH_M),
            }
        ).with_columns(pl.col("track").cast(pl.String))


def delayed(rows: pl.DataFrame, share: float, longest_s: float, seed: int) -> pl.DataFrame:
    """The rows in order of arrival, when some are held up for a random time."""
    rng = np.random.default_rng(seed)
    delay = rng.uniform(0, longest_s * SECOND, rows.height) * (rng.random(rows.height) < share)
    return rows[np.argsort(rows["time"].to_numpy() + delay, kind="stable")]


@dataclass(frozen=True)
class Request:
    query: str
    body: bytes
    rows: int
    media_type: str = "application/json"
    path: str = ""
    """After `/positions`."""


def requests(rows: pl.DataFrame, size: int, source: str = "hall") -> Iterator[Request]:
    time = pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")
    for part in rows.with_columns(time).iter_slices(size):
        yield Request(f"source={source}", part.write_json().encode(), part.height)
