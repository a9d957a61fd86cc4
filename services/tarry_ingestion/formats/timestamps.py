"""Times as text, to microseconds since the epoch."""

from collections.abc import Callable
from typing import cast

import polars as pl
import pyarrow as pa

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import time_spellings
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.conventions import Convention, Dilemma

_NANOSECONDS = pa.timestamp("ns", "UTC")
_EXAMPLE = "2026-03-04T09:30:00+01:00"
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9]{2}(:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)?"
_OFFSET = r"([Zz]|[+-][0-9]{2}(:?[0-9]{2})?)"

DATE_ORDER = Dilemma(
    option="date_order",
    ways={"dmy": "day first", "mdy": "month first"},
    fields=("time",),
    readings=time_spellings.dates_both_ways,
)


def read_rfc3339(batch: Batch) -> None:
    """For formats that programs write, where a time must say what its offset is."""
    if _read_at_once(batch):
        return
    texts = batch.columns["time"].replace("", None)
    parts = time_spellings.parse(texts, "dmy")
    instants = parts["clock"] - parts["offset"]
    no_offset = texts.str.contains(f"{_ISO}$")
    batch.reject("time", no_offset, "has no offset; end it with Z or one like +01:00")
    unreadable = ~texts.str.contains(f"{_ISO}{_OFFSET}$") | instants.is_null()
    batch.reject("time", unreadable & texts.is_not_null(), f"is not RFC 3339, like {_EXAMPLE}")
    batch.columns["time"] = instants.alias("time")


def read_spelled(batch: Batch, timezone: str, order: Callable[[], Convention]) -> None:
    """For tables. `order` is called only if a date depends on it, as it may read the whole file."""
    if _read_at_once(batch):
        return
    texts = batch.columns["time"]
    way = "dmy"
    if texts.str.contains(time_spellings.YEAR_LAST).any():
        convention = order()
        convention.reject_unsettled(batch, "time")
        convention.reject_contrary(batch, "time")
        way = convention.way or way
    parts = time_spellings.parse(texts, way)
    clock, offset = parts["clock"], parts["offset"]
    if clock.null_count() > texts.null_count():
        _reject_unreadable(batch, clock.is_null() & texts.is_not_null())
    instants = clock - offset
    if offset.null_count():
        instants = instants.fill_null(_from_local(batch, clock, offset.is_null(), timezone))
    batch.columns["time"] = instants.alias("time")


def _read_at_once(batch: Batch) -> bool:
    """Arrow is ten times as fast as a pattern, but reads all of a column or none of it."""
    texts = batch.columns["time"]
    first, last = cast(tuple[str, str], (texts.min() or "", texts.max() or ""))
    # Nanoseconds take nine fraction digits, but overflow outside these years.
    if first < "1970-" or last > "2200" or first[4:5] != "-":
        return False
    array = texts.to_arrow()
    try:
        # Arrow fails slowly, row by row, so a long column is tried on its first row.
        if len(array) > 100:
            array.slice(0, 1).cast(_NANOSECONDS)
        nanoseconds = array.cast(_NANOSECONDS).view(pa.int64())
    except pa.ArrowInvalid:
        return False
    if nanoseconds.null_count:
        batch.columns["time"] = pl.Series("time", nanoseconds) // 1000
    else:
        batch.columns["time"] = pl.Series("time", nanoseconds.to_numpy() // 1000)
    return True


def _reject_unreadable(batch: Batch, unreadable: pl.Series) -> None:
    causes = {
        r"^[0-9.,]+[eE]\+?[0-9]+$": "was rounded by a spreadsheet; save it with all its digits",
        r"^[0-9]{1,8}([.,][0-9]*)?$": "is too small for an epoch time; write a date and a time",
        r"^[0-9]{1,2}:[0-9:.,]+ ?([aApP][mM])?$": "has no date; add one, or a date column",
        r"^[0-9]+[-/.][0-9A-Za-z]+[-/.][0-9]+$": "has no time of day",
        "": f"is not a date and time, like {_EXAMPLE}",
    }
    for pattern, cause in causes.items():
        batch.reject("time", unreadable & batch.columns["time"].str.contains(pattern), cause)


def _from_local(batch: Batch, clock: pl.Series, local: pl.Series, timezone: str) -> pl.Series:
    naive = clock.cast(pl.Datetime("us"))
    try:
        instants = naive.dt.replace_time_zone(timezone, ambiguous="null", non_existent="null")
    except pl.exceptions.ComputeError:
        raise Invalid(
            f"Local times cannot be read in the time zone {shown(timezone)}. "
            "Name a zone like Europe/Paris, or write the times with offsets."
        ) from None
    unclear = local & instants.is_null() & clock.is_not_null()
    if unclear.any():
        early = naive.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        skipped = f"does not exist in {timezone}, where clocks went forward then"
        repeated = (
            f"comes twice in {timezone}, where clocks went back then; "
            f"write it with its offset, like {_EXAMPLE}"
        )
        batch.reject("time", unclear & early.is_null(), skipped)
        batch.reject("time", unclear, repeated)
    return instants.cast(pl.Int64)
