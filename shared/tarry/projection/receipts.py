"""A request's rows, and what became of them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
import polars as pl

from tarry.domain.rejections import Rejection
from tarry.domain.signals import Signal
from tarry.domain.sources import MAX_AHEAD, Tracker
from tarry.domain.times import MINUTE, Micros, to_datetime

Units = Literal["pixels", "fractions", "metres"]


class Camera(NamedTuple):
    """What comes with rows in a camera's own format. Those have a column `in_fractions` too."""

    tracker: Tracker
    units: Units
    signals: Sequence[tuple[int, str, Signal]] = ()
    """Each with its row number and its track."""
    retells: bool = False
    """Whether it may tell earlier positions again, rounded otherwise or classed better."""


class Delivery(NamedTuple):
    source: str
    rows: pl.DataFrame
    """`row`, `track`, `time` and `class`, then `x`, `y` and `z`, or `zone` and `type`."""
    camera: Camera | None = None


class Receipt(msgspec.Struct):
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = []


def too_far_ahead(row: int, time: Micros) -> Rejection:
    ahead = f"more than {MAX_AHEAD // MINUTE} minutes ahead of the server's clock"
    return Rejection(row, f"time: {to_datetime(time).isoformat()} is {ahead}, in the future")
