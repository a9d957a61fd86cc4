"""Cells that have types, as spreadsheets and JSON have, turned into a table's columns."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl

from tarry_ingestion.formats import decimals
from tarry_ingestion.formats.batches import Batch

_MOST_DIGITS = 1e15
_SURROGATE = re.compile("[\ud800-\udfff]")


def put(batch: Batch, name: str, values: Sequence[object]) -> None:
    """Adds a column: numbers if it is a number field that holds nothing else, or else text."""
    kinds = set(map(type, values)) - {type(None)}
    if name in batch.layout.numbers:
        if kinds <= {float, int, Decimal}:
            numbers = [None if value is None else float(value) for value in values]  # type: ignore[arg-type]
            batch.columns[name] = pl.Series(name, numbers, pl.Float64)
            return
        values = [decimals.beyond_doubt(v) if type(v) is float else v for v in values]
    elif date in kinds and name in batch.layout.times and (len(kinds) > 1 or len(values) == 1):
        # A spreadsheet keeps no difference between a day and its midnight.
        values = [f"{value} 00:00" if type(value) is date else value for value in values]
    for index, value in enumerate(values):
        if fault := _fault(value, is_id=name.startswith(("track", "reader"))):
            batch.faults.setdefault(index, f"{name}: {fault}")
    batch.columns[name] = pl.Series(name, list(map(text, values)), pl.String).replace("", None)


def text(value: object) -> str | None:
    match value:
        case str():
            return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        case None | dict() | list():
            return None
        case float() if value.is_integer():
            return f"{value:.0f}"
        case datetime():
            return value.isoformat(" ")
        case timedelta():
            return str(value) if value.days else str(value).zfill(8)
    return str(value)


def _fault(value: object, is_id: bool) -> str | None:
    match value:
        case str() if not value.isascii() and _SURROGATE.search(value):
            return "holds a lone surrogate"
        case float() if is_id and abs(value) >= _MOST_DIGITS:
            return f"{value} has lost digits by being stored as a number; store it as text"
        case dict() | list():
            return "holds several values, not one"
    return None
