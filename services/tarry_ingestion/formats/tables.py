"""Tables of text, as people and spreadsheets write them, to typed columns."""

from collections.abc import Callable, Iterator
from functools import cache

import polars as pl

from tarry_ingestion.formats import decimals, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.conventions import Convention, Dilemma
from tarry_ingestion.formats.headers import Header
from tarry_ingestion.formats.reading import Reading

Cells = Callable[[], Iterator[Batch]]
"""Goes through a table from its top, giving a column of text for each of a header's places."""

_CLOCK_ONLY = r"^[0-9]{1,2}(?::|\.[0-9]{2}(?:\.[0-9]{2}(?:[.,][0-9]+)?)?$)"
_MIDNIGHT = r"[T ]00:00(?::00(?:\.0+)?)?$"


def read(
    cells: Cells, header: Header, reading: Reading, *, point_is_usual: bool
) -> Iterator[Batch]:
    layout = header.layout

    def settled(dilemma: Dilemma, way: str | None) -> Callable[[], Convention]:
        if way:
            return lambda: Convention(dilemma, way)
        return cache(lambda: dilemma.settle(map(_tidy, cells())))

    order = settled(timestamps.DATE_ORDER, reading.date_order)
    mark = settled(
        decimals.dilemma(layout.numbers, point_is_usual=point_is_usual), reading.decimal_mark
    )
    for batch in map(_tidy, cells()):
        timestamps.read_spelled(batch, "UTC" if header.in_utc else reading.timezone, order)
        for name in layout.numbers:
            decimals.read(batch, name, mark)
        yield batch


def _tidy(batch: Batch) -> Batch:
    """Gives the batch exactly its layout's fields, as text."""
    columns = batch.columns
    if "date" in columns:
        date, time = pl.col("date").str.replace(_MIDNIGHT, ""), pl.col("time")
        joined = pl.when(time.str.contains(_CLOCK_ONLY)).then(date + " " + time)
        both = pl.DataFrame([columns.pop("date"), columns["time"]])
        columns["time"] = both.select(time=pl.coalesce(joined, time, "date")).to_series()
    if "type" in columns:
        columns["type"] = columns["type"].str.to_lowercase()
    for name in batch.layout.fields:
        if name not in columns:
            columns[name] = pl.Series(name, dtype=pl.String).clear(len(batch))
    return batch
