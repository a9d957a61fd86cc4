"""JSON objects to columns.

Polars reads good input at once. But it gives up on all rows for one of the wrong shape, and it
coerces some wrong types in silence. Such input is read again, one row at a time.
"""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import Batch, shown, text_extent
from tarry_ingestion.formats.layouts import Layout

# This parser lets NaN, huge numbers and lone surrogates through, so they cost only their row.
# Of a repeated key it keeps the first, as Polars does.
PARSER = json.JSONDecoder(parse_int=Decimal, object_pairs_hook=lambda pairs: dict(pairs[::-1]))

_HINTS = (("u", "true"), ("f", "false"), ("\\", "\\u"))
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {
    bool: "a boolean",
    dict: "an object",
    list: "an array",
    str: "text",
    float: "a number",
    Decimal: "a number",
    type(None): "null",
}


class Broken(NamedTuple):
    """Stands in for a row that is not JSON."""

    reason: str


def read_at_once(array: str, layout: Layout) -> pl.DataFrame | None:
    """None if the rows must be read one by one."""
    return read_keys(array, layout.schema, layout.texts)


def read_keys(
    array: str, schema: Mapping[str, pl.DataType], texts: Sequence[str]
) -> pl.DataFrame | None:
    try:
        frame = pl.read_json(array.encode(), schema=schema)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return None if _coerced(array, frame, texts) else frame


def _coerced(array: str, frame: pl.DataFrame, texts: Sequence[str]) -> bool:
    """Whether Polars may have read a boolean or a fraction as a value, or a surrogate as NUL."""
    # The pattern is slow, so it waits for a hint. A letter is found far faster than a word.
    hinted = any(letter in array and word in array for letter, word in _HINTS)
    if not hinted and not any(_like_floats(frame.get_column(name)) for name in texts):
        return False
    pattern = (
        rf'"(?:{"|".join(map(pl.escape_regex, frame.columns))})"\s*:\s*[tf]'
        rf'|"(?:{"|".join(map(pl.escape_regex, texts))})"\s*:\s*-?(?:[0-9]+[.eE]|[0-9]{{39}})'
        # A field's name in disguise, or a surrogate that lacks its second half.
        r"|\\u00[67]|\\u[dD][89abAB]..(?:[^\\]|\\[^u]|\\u[^dD]|\\u.[^c-fC-F])"
    )
    return bool(pl.Series([array]).str.contains(pattern)[0])


def _like_floats(column: pl.Series) -> bool:
    """Whether a text has a point, or more digits than a float keeps."""
    if column.null_count() == len(column):
        return False
    characters, longest = text_extent(column)
    return b"." in characters or (longest > 15 and column.str.contains("^-?[0-9]{16}").any())


def read_one_by_one(rows: Sequence[object], layout: Layout) -> Batch:
    faults = {}
    values: list[Sequence[str | float | None]] = []
    blank = [None] * len(layout.fields)
    for index, row in enumerate(rows):
        try:
            values.append(_values(row, layout))
        except Invalid as fault:
            faults[index] = str(fault)
            values.append(blank)
    frame = pl.DataFrame(values, schema=layout.schema, orient="row")
    return Batch(layout, frame.to_dict(), faults=faults)


def as_object(row: object) -> dict[str, object]:
    if isinstance(row, Broken):
        raise Invalid(row.reason)
    if not isinstance(row, dict):
        raise Invalid(f"the row is {_KINDS[type(row)]}, not an object")
    return row


def complaint(error: json.JSONDecodeError) -> str:
    return error.msg.lower().removesuffix(" at").removesuffix(" starting")


def _values(row: object, layout: Layout) -> list[str | float | None]:
    given = as_object(row)
    return [
        _number(name, given.get(name)) if name in layout.numbers else _text(name, given.get(name))
        for name in layout.fields
    ]


def _number(name: str, value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, float | Decimal):
        return float(value)
    raise Invalid(f"{name}: {_described(value)}, not a number")


def _text(name: str, value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise Invalid(f"{name}: {shown(value)} holds a lone surrogate")
        return value
    if isinstance(value, Decimal):
        return str(value) if value else "0"
    # Data frames write a column of integers that has gaps as 101.0.
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return f"{value:.0f}"
    wanted = "an RFC 3339 time" if name == "time" else "text or an integer"
    raise Invalid(f"{name}: {_described(value)}, not {wanted}")


def _described(value: object) -> str:
    kind = _KINDS[type(value)]
    return f"{shown(value)} is {kind}" if isinstance(value, str | float) else kind
