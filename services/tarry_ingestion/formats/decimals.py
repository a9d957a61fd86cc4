"""Numbers as text, with a decimal point or a decimal comma, and with thousands grouped."""

from collections.abc import Callable

import polars as pl

from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.conventions import Convention, Dilemma

_ABSENT = ["NA", "N/A", "#N/A", "n/a", "NULL", "null", "None", r"\N"]
_TWO_FACED = r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_EXPONENT = "e0"


def dilemma(fields: tuple[str, ...], *, point_is_usual: bool) -> Dilemma:
    """Where points are usual, 1.234 is itself a vote for them. Among semicolons it is not."""

    def readings(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
        point, comma = _with_mark(texts, ".", ","), _with_mark(texts, ",", ".")
        # A cell that was stored as a number says nothing of how the others were typed.
        point = point.set(texts.str.ends_with(_EXPONENT).fill_null(False) & comma.is_null(), None)
        if point_is_usual:
            comma = comma.set(texts.str.contains(r"^[^.,]*\.[^.,]*$").fill_null(False), None)
        return point, comma

    ways = {"point": "with a decimal point", "comma": "with a decimal comma"}
    return Dilemma("decimal_mark", ways, fields, readings)


def beyond_doubt(number: float) -> str:
    """A number as text that reads the same whatever the table's decimal mark."""
    text = repr(number)
    return text + _EXPONENT if text[-1].isdigit() and "e" not in text else text


def read(batch: Batch, name: str, mark: Callable[[], Convention]) -> None:
    """`mark` is called only if a number depends on it, as it may read the whole file."""
    texts = batch.columns[name]
    if texts.dtype != pl.String:
        return
    numbers = texts.cast(pl.Float64, strict=False)
    two_faced = texts.str.contains(_TWO_FACED).any()
    way = None
    if two_faced:
        convention = mark()
        convention.reject_unsettled(batch, name)
        way = convention.way
    if way == "comma" or numbers.null_count() > texts.null_count():
        point, comma = _with_mark(texts, ".", ","), _with_mark(texts, ",", ".")
        numbers = comma.fill_null(point) if way == "comma" else point.fill_null(comma)
        batch.reject(name, numbers.is_null() & ~texts.is_in(_ABSENT), "is not a number")
    batch.columns[name] = numbers


def _with_mark(texts: pl.Series, decimal: str, grouping: str) -> pl.Series:
    group = f"[{grouping} '\u2019\u00a0\u202f]"
    grouped = rf"^[-+−]?[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+(?:[{decimal}][0-9]*)?$"
    text = pl.col(texts.name)
    plain = (
        pl.when(~text.str.contains(group))
        .then(text)
        .when(text.str.contains(grouped))
        .then(text.str.replace_all(group, ""))
        .str.replace_many([decimal, "−"], [".", "-"])
    )
    return texts.to_frame().select(plain.cast(pl.Float64, strict=False)).to_series()
