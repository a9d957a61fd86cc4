"""Whole lists as CSV that is safe to open in a spreadsheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple

import polars as pl
from fastapi import Query, Response
from fastapi.responses import StreamingResponse

BATCH = 5000
"""Rows in memory at once. No connection is held between batches, however slow the client."""

ListFormat = Annotated[
    Literal["json", "csv"],
    Query(description="`csv` is the whole list, whatever `after` and `limit`."),
]
AS_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}

Rows = Sequence[tuple[Any, ...]]

_FORMULA = r"[=+\-@＝＋－＠]"  # noqa: RUF001 (Some locales start a formula with the wide forms too.)


class Kind(NamedTuple):
    given_as: type[pl.DataType]
    write: Callable[[pl.Expr], pl.Expr] = lambda column: column


def _as_text(column: pl.Expr) -> pl.Expr:
    """An apostrophe goes wherever a formula could start.

    That is not only at the front: a spreadsheet that expects semicolons or tabs does not see our
    quotes, and starts a new cell at each of those and at each line break.
    """
    inside = column.str.replace_all(f'([;\\t\\r\\n])([ "]*{_FORMULA})', "${1}'${2}")
    return _quoted(inside.str.replace(f"^(?:['\\t\\r]|\\s*{_FORMULA})", "'${0}"))


def _quoted(column: pl.Expr) -> pl.Expr:
    return '"' + column.str.replace_all('"', '""', literal=True) + '"'


def _as_time(column: pl.Expr) -> pl.Expr:
    return column.cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


TEXT = Kind(pl.String, _as_text)
TIME = Kind(pl.Int64, _as_time)
NUMBER = Kind(pl.Float64)
COUNT = Kind(pl.Int64)
FLAG = Kind(pl.Boolean)


def csv_lines(columns: Mapping[str, Kind], rows: Rows) -> bytes:
    if not rows:
        return b""
    schema = {name: kind.given_as for name, kind in columns.items()}
    frame = pl.DataFrame(dict(zip(schema, zip(*rows, strict=True), strict=True)), schema)
    cells = frame.select(kind.write(pl.col(name)).alias(name) for name, kind in columns.items())
    text = cells.write_csv(include_header=False, quote_style="never", line_terminator="\r\n")
    return text.encode()


def csv_file(name: str, columns: Mapping[str, Kind], batches: Iterator[Rows]) -> Response:
    """`name` is made of slugs. A fault midway breaks the transfer, so no part passes for all."""
    # Without the byte-order mark, Excel takes UTF-8 for the machine's own code page.
    header = f"\ufeff{','.join(columns)}\r\n".encode()
    lines = (csv_lines(columns, rows) for rows in batches)
    first = next(lines, b"")  # While a refusal can still be a problem document.
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.csv"',
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(chain([header + first], lines), 200, headers, "text/csv")
