"""What makes a row good, whatever format it came in.

A Polars expression costs tens of microseconds however few its rows, so each check first asks
a cheap question of the whole column, and looks for the rows only if the answer is bad.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from tarry.domain.rejections import Rejection
from tarry.domain.stays import NO_TRACK
from tarry.domain.times import SECOND
from tarry_ingestion.formats import finished_visits
from tarry_ingestion.formats.batches import Batch, text_extent
from tarry_ingestion.formats.layouts import EVENT_TYPES, EVENTS, VISITS

MAX_CHARACTERS = 128
MAX_COORDINATE = 1e9
_YEAR_1990 = 631_152_000 * SECOND
_YEAR_9999 = 253_370_764_800 * SECOND


@dataclass(frozen=True)
class Decoded:
    rows: pl.DataFrame
    """The good rows in input order: `row`, the layout's fields, and `source` if a table has it."""
    rejected: list[Rejection]


def check(batch: Batch, first_row: int) -> Decoded:
    layout, columns = batch.layout, batch.columns
    sourced = ("source",) if "source" in columns else ()
    for name in (*layout.texts, *sourced):
        _check_text(batch, name)
    for name in layout.required:
        if columns[name].null_count() and name != "end":
            _check_given(batch, name)
    for name in layout.numbers:
        _check_coordinate(batch, name)
    if layout is VISITS:
        finished_visits.complete(batch)
    for name in layout.times:
        _check_time(batch, name)
    if layout is EVENTS:
        _check_event(batch)

    kept = map(columns.get, (*layout.fields, *sourced))
    rows, bad = pl.DataFrame([_row_numbers(first_row, len(batch)), *kept]), sorted(batch.faults)
    if bad:
        good = np.ones(len(batch), dtype=bool)
        good[bad] = False
        rows = rows.filter(good)
    if layout is VISITS:
        rows = finished_visits.as_events(rows)
    return Decoded(rows, [Rejection(first_row + index, batch.reason(index)) for index in bad])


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


def _check_given(batch: Batch, name: str) -> None:
    missing = batch.columns[name].is_null()
    if "reader" in batch.layout.ways_to_give(name):
        missing &= batch.columns["reader"].is_null()
    batch.reject(name, missing, "missing", quote=False)


def _check_time(batch: Batch, name: str) -> None:
    column = batch.columns[name]
    first, last = cast(tuple[int, int], (column.min() or 0, column.max() or 0))
    if first < _YEAR_1990 or last >= _YEAR_9999:
        batch.reject(name, column < _YEAR_1990, "before 1990", quote=False)
        batch.reject(name, column >= _YEAR_9999, "too far in the future", quote=False)


def _check_event(batch: Batch) -> None:
    types, tracks = batch.columns["type"], batch.columns["track"]
    batch.reject("type", ~types.is_in(EVENT_TYPES), f"is not one of {', '.join(EVENT_TYPES)}")
    if tracks.null_count():
        # What a reader's event is, only the site knows.
        nameless = tracks.is_null() & (types != "touch") & batch.columns["reader"].is_null()
        batch.reject("track", nameless, NO_TRACK, quote=False)
        batch.columns["track"] = tracks.fill_null("")
