"""Cells that can be read in two ways, such as 03/04/2026, and how a table settles which.

A cell that makes sense only one way is a vote for that way. The votes of the whole table
count, so no part of a file is read differently from another.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import Batch


@dataclass(frozen=True)
class Dilemma:
    option: str
    """The field of `Reading` that settles it."""
    ways: dict[str, str]
    """The option's two values, each with its meaning in words."""
    fields: tuple[str, ...]
    readings: Callable[[pl.Series], tuple[pl.Series, pl.Series]]
    """What cells mean in each of the ways; null where they make no sense that way."""

    @property
    def fix(self) -> str:
        flag = self.option.replace("_", "-")
        return f"set {self.option} (--{flag}) to {' or '.join(self.ways)}"

    def written(self, batch: Batch) -> list[str]:
        """Only text is open to doubt."""
        return [name for name in self.fields if batch.columns[name].dtype == pl.String]

    def settle(self, batches: Iterable[Batch]) -> "Convention":
        """Refuses a table that leaves most of its rows open, sooner than reject them one by one."""
        unsettled = Convention(self, None)
        lead, rows, open_rows, example = 0, 0, 0, ""
        for batch in batches:
            rows += len(batch)
            is_open = pl.Series([False])
            for name in self.written(batch):
                one, other = self.readings(batch.columns[name])
                lead += other.null_count() - one.null_count()
                is_open = _open(one, other) | is_open
            open_rows += int(is_open.sum())
            if not example and is_open.any():
                example = unsettled.explain(batch, int(is_open.arg_true()[0]))
        first, second = self.ways
        if lead:
            return Convention(self, first if lead > 0 else second)
        if open_rows > max(rows / 2, 1) or open_rows == rows > 0:
            raise Invalid(f"{example}.")
        return unsettled


@dataclass(frozen=True)
class Convention:
    dilemma: Dilemma
    way: str | None
    """None if nothing settles it."""

    def explain(self, batch: Batch, index: int) -> str:
        columns = {name: column.slice(index, 1) for name, column in batch.columns.items()}
        lines = None if batch.lines is None else batch.lines.slice(index, 1)
        row = Batch(batch.layout, columns, lines, line_name=batch.line_name)
        for name in self.dilemma.written(row):
            self.reject_unsettled(row, name)
        return row.reason(0)

    def reject_unsettled(self, batch: Batch, name: str) -> None:
        if self.way is None:
            ways = " or ".join(self.dilemma.ways.values())
            cause = f"can be read {ways}, and the other rows do not settle it; {self.dilemma.fix}"
            batch.reject(name, _open(*self.dilemma.readings(batch.columns[name])), cause)

    def reject_contrary(self, batch: Batch, name: str) -> None:
        """Rejects the cells that make sense in one way only, unless it is the settled one."""
        one, other = self.dilemma.readings(batch.columns[name])
        for (way, words), here, there in zip(
            self.dilemma.ways.items(), (one, other), (other, one), strict=True
        ):
            if way != self.way:
                cause = f"is written {words}, but the table is not read so; {self.dilemma.fix}"
                batch.reject(name, here.is_not_null() & there.is_null(), cause)


def _open(one: pl.Series, other: pl.Series) -> pl.Series:
    return (one != other).fill_null(False)
