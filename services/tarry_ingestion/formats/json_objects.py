"""JSON objects to columns.

Polars reads good input at once. But it gives up on all rows for one of the wrong shape, and it
coerces some wrong types in silence. Such input is read again, one row at a time.
"""

import json
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import shown
from tarry_ingestion.formats.layouts import Layout

SAMPLE_ROWS = 1000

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


class Found(NamedTuple):
    frame: pl.DataFrame
    layout: Layout
    faults: dict[int, str]


class Broken(NamedTuple):
    """Stands in for a row that is not JSON."""

    reason: str


def read_at_once(array: str, layouts: Sequence[Layout]) -> Found | None:
    content = array.encode()
    for layout in layouts:
        try:
            frame = pl.read_json(content, schema=layout.schema)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        if len(layouts) == 1 or not layout.lacking(_filled(frame)):
            return None if _coerced(array, frame, layout) else Found(frame, layout, {})
    return None


def _filled(frame: pl.DataFrame) -> list[str]:
    return [column.name for column in frame if column.null_count() < frame.height]


def _coerced(array: str, frame: pl.DataFrame, layout: Layout) -> bool:
    """Whether Polars may have read a boolean or a fraction as a value, or a surrogate as NUL."""
    # The pattern is slow, so it waits for a hint. A letter is found far faster than a word.
    hinted = any(letter in array and word in array for letter, word in _HINTS)
    if not hinted and not _has_fraction(frame, layout):
        return False
    pattern = (
        rf'"(?:{"|".join(layout.fields)})"\s*:\s*[tf]'
        rf'|"(?:{"|".join(layout.texts)})"\s*:\s*-?(?:[0-9]+[.eE]|[0-9]{{39}})'
        # A field's name in disguise, or a surrogate that lacks its second half.
        r"|\\u00[67]|\\u[dD][89abAB]..(?:[^\\]|\\[^u]|\\u[^dD]|\\u.[^c-fC-F])"
    )
    return bool(pl.Series([array]).str.contains(pattern)[0])


def _has_fraction(frame: pl.DataFrame, layout: Layout) -> bool:
    for name in layout.texts:
        column = frame.get_column(name)
        if column.null_count() < frame.height:
            characters = column.to_arrow().buffers()[2].to_pybytes()
            if b"." in characters or b"+" in characters or b"e-" in characters:
                return True
    return False


def read_one_by_one(rows: Sequence[object], layouts: Sequence[Layout]) -> Found:
    layout = layouts[0]
    if len(layouts) > 1 and rows:
        objects = (row for row in rows if isinstance(row, dict))
        keys = {key for row in objects for key, value in row.items() if value is not None}
        layout = _recognise(keys, layouts)
    faults = {}
    values: list[Sequence[str | float | None]] = []
    blank = [None] * len(layout.fields)
    for index, row in enumerate(rows):
        try:
            values.append(_values(row, layout))
        except Invalid as fault:
            faults[index] = str(fault)
            values.append(blank)
    return Found(pl.DataFrame(values, schema=layout.schema, orient="row"), layout, faults)


def _recognise(keys: Collection[str], layouts: Sequence[Layout]) -> Layout:
    for layout in layouts:
        if not layout.lacking(keys):
            return layout
    needs = "; ".join(f"{each.name} need {', '.join(each.required)}" for each in layouts)
    has = ", ".join(map(shown, sorted(keys)[:12]))
    found = f"The JSON objects have the fields {has}" if keys else "No JSON objects were found"
    raise Invalid(f"{found}, but {needs}.")


def _values(row: object, layout: Layout) -> list[str | float | None]:
    if isinstance(row, Broken):
        raise Invalid(row.reason)
    if not isinstance(row, dict):
        raise Invalid(f"the row is {_KINDS[type(row)]}, not an object")
    return [
        _number(name, row.get(name)) if name in layout.numbers else _text(name, row.get(name))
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
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    wanted = "an RFC 3339 time" if name == "time" else "text or an integer"
    raise Invalid(f"{name}: {_described(value)}, not {wanted}")


def _described(value: object) -> str:
    kind = _KINDS[type(value)]
    return f"{shown(value)} is {kind}" if isinstance(value, str | float) else kind
