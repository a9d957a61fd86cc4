"""What makes a row good, whatever format it came in.

A Polars expression costs tens of microseconds however few its rows, so each check first asks
a cheap question of the whole column, and looks for the rows only if the answer is bad.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from tarry.domain.rejections import Rejection
from tarry.domain.times import SECOND
from tarry_ingestion.formats.batches import Batch, text_extent
from tarry_ingestion.formats.layouts import EVENT_TYPES, EVENTS

MAX_CHARACTERS = 128
MAX_COORDINATE = 1e9
_YEAR_1990 = 631_152_000 * SECOND
_YEAR_9999 = 253_370_764_800 * SECOND


@dataclass(frozen=True)
class Decoded:
    rows: pl.DataFrame
    """The good rows in input order: `row`, then the layout's fields."""
    rejected: list[Rejection]


def check(batch: Batch, first_row: int) -> Decoded:
    layout, columns = batch.layout, batch.columns
    for name in layout.texts:
        _check_text(batch, name)
    for name in layout.required:
        if columns[name].null_count():
            batch.reject(name, columns[name].is_null(), "missing", quote=False)
    for name in layout.numbers:
        _check_coordinate(batch, name)
    _check_time(batch)
    if layout is EVENTS:
        _check_event(batch)

    rows = pl.DataFrame([_row_numbers(first_row, len(batch)), *map(columns.get, layout.fields)])
    if not batch.faults:
        return Decoded(rows, [])
    bad = sorted(batch.faults)
    good = np.ones(len(batch), dtype=bool)
    good[bad] = False
    return Decoded(rows.filter(good), [Rejection(first_row + i, batch.reason(i)) for i in bad])


def _row_numbers(first: int, count: int) -> pl.Series:
    return pl.Series("row", np.arange(first, first + count, dtype=np.int64))


def _check_text(batch: Batch, name: str) -> None:
    column = batch.columns[name]
    if column.null_count() == len(column):
        return
    characters, longest = text_extent(column)
    if longest > MAX_CHARACTERS:
        too_long = column.str.len_chars() > MAX_CHARACTERS
        batch.reject(name, too_long, f"is longer than {MAX_CHARACTERS} characters")
    if b"\0" in characters:
        batch.reject(name, column.str.contains("\0", literal=True), "holds a NUL character")
    if column.min() == "":
        batch.columns[name] = column.replace("", None)


def _check_coordinate(batch: Batch, name: str) -> None:
    column = batch.columns[name]
    # The minimum and maximum skip NaN; the sum does not.
    low, high, total = cast(tuple[float, ...], (column.min() or 0, column.max() or 0, column.sum()))
    if low < -MAX_COORDINATE or high > MAX_COORDINATE or total != total:
        batch.reject(name, ~column.is_finite(), "is not a finite number")
        batch.reject(name, column.abs() > MAX_COORDINATE, "is beyond ±1e9")


def _check_time(batch: Batch) -> None:
    column = batch.columns["time"]
    first, last = cast(tuple[int, int], (column.min() or 0, column.max() or 0))
    if first < _YEAR_1990 or last >= _YEAR_9999:
        batch.reject("time", column < _YEAR_1990, "before 1990", quote=False)
        batch.reject("time", column >= _YEAR_9999, "too far in the future", quote=False)


def _check_event(batch: Batch) -> None:
    types, tracks = batch.columns["type"], batch.columns["track"]
    batch.reject("type", ~types.is_in(EVENT_TYPES), f"is not one of {', '.join(EVENT_TYPES)}")
    if tracks.null_count():
        cause = "missing, and only a touch may have none"
        batch.reject("track", tracks.is_null() & (types != "touch"), cause, quote=False)
        batch.columns["track"] = tracks.fill_null("")
