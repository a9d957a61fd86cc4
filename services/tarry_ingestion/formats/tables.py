"""Tables, as people and other systems write them, to typed columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import polars as pl

from tarry_ingestion.formats import decimals, outcomes, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.conventions import Convention, Dilemma
from tarry_ingestion.formats.headers import JOINER, Header
from tarry_ingestion.formats.layouts import EVENTS, POSITIONS
from tarry_ingestion.formats.reading import Reading

Cells = Callable[[], Iterator[Batch]]
"""Goes through a table from its top, giving a column for each of a header's places.

A column is text, unless the format has stored it as numbers or as datetimes and its field is such.
"""

_CLOCK_ONLY = r"^[0-9]{1,2}(?::|\.[0-9]{2}(?:\.[0-9]{2}(?:[.,][0-9]+)?)?$)"
_MIDNIGHT = r"[T ]00:00(?::00(?:\.0+)?)?$"
_IN_A_METRE = {"m": 1, "cm": 100, "mm": 1000, "ft": 1 / 0.3048}


def read(
    cells: Cells, header: Header, reading: Reading, *, point_is_usual: bool
) -> Iterator[Batch]:
    layout = header.layout

    def settled(dilemma: Dilemma, way: str | None) -> Callable[[], Convention]:
        if way:
            return lambda: Convention(dilemma, way)
        return cache(lambda: dilemma.settle(map(_tidy, cells())))

    order = settled(replace(timestamps.DATE_ORDER, fields=layout.times), reading.date_order)
    mark = settled(
        decimals.dilemma(layout.numbers, point_is_usual=point_is_usual), reading.decimal_mark
    )
    for batch in map(_tidy, cells()):
        for name in layout.times:
            own = replace(reading, timezone="UTC") if header.in_utc(name) else reading
            timestamps.read_spelled(batch, name, own, order)
        for name in layout.numbers:
            decimals.read(batch, name, mark)
            if reading.length_unit and layout is POSITIONS:
                lengths = batch.columns[name].to_numpy() / _IN_A_METRE[reading.length_unit]
                batch.columns[name] = pl.Series(name, lengths, nan_to_null=True)
        if layout is EVENTS:
            outcomes.read(batch)
        yield batch


def _tidy(batch: Batch) -> Batch:
    """Gives the batch one column for each of its layout's fields."""
    columns, layout = batch.columns, batch.layout
    for part in [name for name in columns if JOINER in name]:
        name = part.partition(JOINER)[0]
        between = " " if name in (*layout.times, "date") else JOINER
        columns[name] = columns[name].cast(pl.String) + between + columns.pop(part)
    if "date" in columns:
        dates = columns.pop("date").str.replace(_MIDNIGHT, "")
        for name in layout.times:
            if name in columns and columns[name].dtype == pl.String:
                columns[name] = _dated(columns[name], dates)
    for name, dtype in layout.schema.items():
        if name not in columns:
            columns[name] = pl.Series(name, dtype=dtype).clear(len(batch))
    return batch


def _dated(times: pl.Series, dates: pl.Series) -> pl.Series:
    joined = (dates + " " + times).fill_null(times)
    return joined.zip_with(times.str.contains(_CLOCK_ONLY).fill_null(False), times).alias(
        times.name
    )
