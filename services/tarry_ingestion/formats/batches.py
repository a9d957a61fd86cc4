"""Rows on their way from a format to the checks."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tarry_ingestion.formats.layouts import Layout


def shown(value: object, limit: int = 40) -> str:
    """A value as a message quotes it: short, and with unprintable characters escaped."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def text_extent(column: pl.Series) -> tuple[bytes, int]:
    """A column's texts end to end, and the bytes in its longest, in a few microseconds."""
    _, offsets, characters = column.to_arrow().buffers()
    ends = np.frombuffer(offsets, np.int64)
    return characters.to_pybytes(), int((ends[1:] - ends[:-1]).max())


@dataclass
class Batch:
    layout: Layout
    columns: dict[str, pl.Series]
    """The layout's fields. A format hands them on with their final types."""
    lines: pl.Series | None = None
    """The line that each row starts on, in formats that have lines."""
    progress: float = 1.0
    faults: dict[int, str] = field(default_factory=dict)
    """Reasons by index in the batch. A row keeps its first: later ones follow from it."""
    line_name: str = "line"

    @classmethod
    def blank(cls, layout: Layout, rows: int) -> "Batch":
        types = layout.schema | dict.fromkeys(layout.times, pl.Int64())
        return cls(layout, {n: pl.Series(n, dtype=dtype).clear(rows) for n, dtype in types.items()})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def reject(self, name: str, where: pl.Series, cause: str, *, quote: bool = True) -> None:
        if not where.any():
            return
        indexes = where.arg_true()
        for index, value in zip(indexes, self.columns[name].gather(indexes), strict=True):
            reason = f"{name}: {shown(value)} {cause}" if quote else f"{name}: {cause}"
            self.faults.setdefault(index, reason)

    def reason(self, index: int) -> str:
        fault = self.faults[index]
        return fault if self.lines is None else f"{self.line_name} {self.lines[index]}: {fault}"
