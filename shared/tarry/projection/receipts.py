"""A request's rows, and what became of them."""

from typing import NamedTuple

import msgspec
import polars as pl

from tarry.domain.rejections import Rejection
from tarry.domain.sources import MAX_AHEAD
from tarry.domain.times import MINUTE, Micros, to_datetime


class Delivery(NamedTuple):
    source: str
    rows: pl.DataFrame
    """`row`, `track`, `time` and `class`, then `x`, `y` and `z`, or `zone` and `type`."""


class Receipt(msgspec.Struct):
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = []


def too_far_ahead(row: int, time: Micros) -> Rejection:
    ahead = f"more than {MAX_AHEAD // MINUTE} minutes ahead of the server's clock"
    return Rejection(row, f"time: {to_datetime(time).isoformat()} is {ahead}, in the future")
