"""Times as text, to microseconds since the epoch."""

from collections.abc import Callable
from typing import cast

import polars as pl
import pyarrow as pa

from tarry_ingestion.formats import local_times, time_spellings
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.conventions import Convention, Dilemma
from tarry_ingestion.formats.reading import Reading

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
    if (at_once := _at_once(batch.columns["time"], _NANOSECONDS)) is not None:
        batch.columns["time"] = at_once
        return
    texts = batch.columns["time"].replace("", None)
    parts = time_spellings.parse(texts, "dmy")
    instants = parts["clock"] - parts["offset"]
    no_offset = texts.str.contains(f"{_ISO}$")
    batch.reject("time", no_offset, "has no offset; end it with Z or one like +01:00")
    unreadable = ~texts.str.contains(f"{_ISO}{_OFFSET}$") | instants.is_null()
    batch.reject("time", unreadable & texts.is_not_null(), f"is not RFC 3339, like {_EXAMPLE}")
    batch.columns["time"] = instants.alias("time")


def read_spelled(
    batch: Batch, name: str, reading: Reading, order: Callable[[], Convention]
) -> None:
    """For tables. `order` is called only if a date depends on it, as it may read the whole file."""
    column = batch.columns[name]
    if isinstance(column.dtype, pl.Datetime):
        instants = column.dt.epoch("us")
        if column.dtype.time_zone is None:
            instants = local_times.to_instants(batch, name, instants, reading)
    elif (at_once := _at_once(column, _NANOSECONDS)) is not None:
        instants = at_once
    elif (clock := _local_at_once(column)) is not None:
        instants = local_times.to_instants(batch, name, clock, reading)
    else:
        instants = _read_any_spelling(batch, name, reading, order)
    batch.columns[name] = instants.alias(name)


def _read_any_spelling(
    batch: Batch, name: str, reading: Reading, order: Callable[[], Convention]
) -> pl.Series:
    texts = batch.columns[name].replace("", None)
    way = "dmy"
    if texts.str.contains(time_spellings.YEAR_LAST).any():
        convention = order()
        convention.reject_unsettled(batch, name)
        convention.reject_contrary(batch, name)
        way = convention.way or way
    parts = time_spellings.parse(texts, way)
    clock, offset = parts["clock"], parts["offset"]
    if clock.null_count() > texts.null_count():
        _reject_unreadable(batch, name, clock.is_null() & texts.is_not_null())
    instants = clock - offset
    if offset.null_count():
        local = clock.set(offset.is_not_null(), None)
        abbreviations = None
        if texts.str.contains(time_spellings.ABBREVIATION).any():
            abbreviations = texts.str.extract(time_spellings.ABBREVIATION, 2).str.to_uppercase()
        instants = instants.fill_null(
            local_times.to_instants(batch, name, local, reading, abbreviations)
        )
    return instants


def _local_at_once(texts: pl.Series) -> pl.Series | None:
    """Arrow would also take a date alone, for its midnight."""
    shortest = cast(int, texts.str.len_bytes().min() or 0)
    return _at_once(texts, pa.timestamp("ns")) if shortest >= len("2026-03-04 09:30") else None


def _at_once(texts: pl.Series, kind: pa.DataType) -> pl.Series | None:
    """Arrow is ten times as fast as a pattern, but reads all of a column or none of it."""
    first, last = cast(tuple[str, str], (texts.min() or "", texts.max() or ""))
    # Nanoseconds take nine fraction digits, but overflow outside these years.
    if first < "1970-" or last > "2200" or first[4:5] != "-":
        return None
    array = texts.to_arrow()
    try:
        # Arrow fails slowly, row by row, so a long column is tried on its first row.
        if len(array) > 100:
            array.slice(0, 1).cast(kind)
        nanoseconds = array.cast(kind).view(pa.int64())
    except pa.ArrowInvalid:
        return None
    if nanoseconds.null_count:
        return pl.Series("time", nanoseconds) // 1000
    return pl.Series("time", nanoseconds.to_numpy() // 1000)


def _reject_unreadable(batch: Batch, name: str, unreadable: pl.Series) -> None:
    causes = {
        r"^[0-9.,]+[eE]\+?[0-9]+$": "was rounded by a spreadsheet; save it with all its digits",
        r"^[34][0-9]{4}([., ]|$)": "is a spreadsheet's day number; format that column as a date",
        r"^[0-9]{1,8}([.,][0-9]*)?$": "is too small for an epoch time; write a date and a time",
        r"^[0-9]{1,2}:[0-9:.,]+ ?([aApP][mM])?$": "has no date; add one, or a date column",
        r"^[0-9]+[-/.][0-9A-Za-z]+[-/.][0-9]+$": "has no time of day",
        "": f"is not a date and time, like {_EXAMPLE}",
    }
    for pattern, cause in causes.items():
        batch.reject(name, unreadable & batch.columns[name].str.contains(pattern), cause)
