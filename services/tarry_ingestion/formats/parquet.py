"""Parquet."""

from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import cells, headers, tables
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

_BUFFER_BYTES = 1 << 20
"""Without a buffer, each column of a row group is read whole, and a file may be one group."""


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    try:
        with source.unpacked() as stored:
            file = pq.ParquetFile(stored, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            names = file.schema_arrow.names
            header, _ = headers.first_usable([(names, None)], layouts, reading)
            wanted = list({names[place] for place in header.places.values()})

            def batches() -> Iterator[Batch]:
                done = 0
                for rows in file.iter_batches(source.batch_rows, columns=wanted, use_threads=False):
                    done += rows.num_rows
                    batch = Batch(header.layout, {}, progress=done / file.metadata.num_rows)
                    for name, place in header.places.items():
                        _put(batch, name, pl.Series(names[place], rows[names[place]]))
                    yield batch

            yield from tables.read(batches, header, reading, point_is_usual=True)
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise Invalid(f"The file cannot be read as Parquet: {cause}") from None


def _put(batch: Batch, name: str, column: pl.Series) -> None:
    layout, dtype = batch.layout, column.dtype
    if dtype.is_nested():
        raise Invalid(f"The column {shown(column.name)} holds several values in each row.")
    if dtype.is_float():
        column = column.fill_nan(None)
    if name in layout.numbers and dtype.is_numeric():
        column = column.cast(pl.Float64)
    elif dtype.is_float() and name not in layout.times:
        # Data frames store a column of integers that has gaps as floats.
        return cells.put(batch, name, column.to_list())
    elif not (name in layout.times and dtype == pl.Datetime):
        column = column.cast(pl.String).replace("", None)
    batch.columns[name] = column.alias(name)
    return None
