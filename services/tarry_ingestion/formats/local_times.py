"""What a local clock showed, to the instant that it showed it."""

from typing import Literal

import polars as pl

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.reading import Reading


def to_instants(
    batch: Batch,
    name: str,
    clock: pl.Series,
    reading: Reading,
    abbreviations: pl.Series | None = None,
) -> pl.Series:
    """Both are in microseconds since 1970. Rejects the rows that name no one instant."""
    timezone = reading.timezone
    first = _placed(clock, timezone, "earliest")
    second = _placed(clock, timezone, "latest")
    skipped = f"does not exist in {timezone}, where clocks went forward then"
    batch.reject(name, first.is_null() & clock.is_not_null(), skipped)
    unclear = (first != second).fill_null(False)
    instants = second if reading.repeated_hour == "second" else first

    if abbreviations is not None:
        # CST is one thing in Chicago and another in Shanghai, so only the zone's own are read.
        is_first, is_second = (each.dt.to_string("%Z") == abbreviations for each in (first, second))
        foreign = f"is not a time of {timezone}; set timezone (--timezone) to the one that it is in"
        batch.reject(name, ~is_first & ~is_second, foreign)
        told = (is_first != is_second).fill_null(False)
        instants = first.zip_with(is_first.fill_null(True), second).zip_with(told, instants)
        unclear &= ~told
    if reading.repeated_hour is None:
        repeated = (
            f"comes twice in {timezone}, where clocks went back then; set repeated_hour "
            "(--repeated-hour) to first or second, or write it with its offset"
        )
        batch.reject(name, unclear, repeated)
    return instants.cast(pl.Int64)


def _placed(clock: pl.Series, timezone: str, which: Literal["earliest", "latest"]) -> pl.Series:
    naive = clock.cast(pl.Datetime("us"))
    try:
        return naive.dt.replace_time_zone(timezone, ambiguous=which, non_existent="null")
    except pl.exceptions.ComputeError:
        raise Invalid(
            f"Local times cannot be read in the time zone {shown(timezone)}. "
            "Name a zone like Europe/Paris, or write the times with offsets."
        ) from None
