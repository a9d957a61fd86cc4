"""Finished visits, turned into the zone events that make them."""

import polars as pl

from tarry.domain.times import SECOND
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.layouts import EVENTS


def complete(batch: Batch) -> None:
    """Gives each visit its end. One that has neither an end nor a length is still open."""
    columns = batch.columns
    length = (columns["seconds"] * SECOND).round().cast(pl.Int64, strict=False)
    columns["end"] = columns["end"].fill_null(columns["start"] + length)
    batch.reject("end", columns["end"] < columns["start"], "before the start", quote=False)


def as_events(visits: pl.DataFrame) -> pl.DataFrame:
    """Both of a visit's events have its `row`."""
    start, end = pl.col("start"), pl.col("end")
    # An id made of its own times keeps a nameless visit apart from those that it overlaps, and is
    # the same in every import.
    nameless = pl.format("visit-{}-{}", start, (end - start).fill_null(-1))
    visits = visits.with_columns(
        pl.col("track").fill_null(nameless), reader=pl.lit(None, pl.String)
    )
    opening = pl.when(start == end).then(pl.lit("touch")).otherwise(pl.lit("enter"))
    events = pl.concat(
        [
            visits.with_columns(time=start, type=opening),
            visits.filter(end > start).with_columns(time=end, type=pl.lit("exit")),
        ]
    )
    kept = [name for name in ("row", *EVENTS.fields, "source") if name in events.columns]
    return events.select(kept).sort("row", maintain_order=True)
