"""The fields of a position and of a zone event."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl


@dataclass(frozen=True, eq=False)
class Layout:
    """Every layout has a `time` beside the fields listed here."""

    name: str
    texts: tuple[str, ...]
    numbers: tuple[str, ...]
    required: tuple[str, ...]

    @cached_property
    def fields(self) -> tuple[str, ...]:
        first, *others = self.texts
        return (first, "time", *others, *self.numbers)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """The columns as formats find them, with times still as text."""
        return {name: pl.Float64() if name in self.numbers else pl.String() for name in self.fields}

    def lacking(self, present: Collection[str]) -> list[str]:
        return [name for name in self.required if name not in present]


POSITIONS = Layout(
    name="positions",
    texts=("track", "class"),
    numbers=("x", "y", "z"),
    required=("track", "time", "x", "y"),
)

# Whether an event needs a track depends on its type.
EVENTS = Layout(
    name="events",
    texts=("track", "class", "zone", "type"),
    numbers=(),
    required=("time", "zone", "type"),
)

LAYOUTS = (POSITIONS, EVENTS)
EVENT_TYPES = ("enter", "exit", "touch", "denied")


def needs(layouts: Iterable[Layout]) -> str:
    return "; ".join(f"{each.name} need {', '.join(each.required)}" for each in layouts)
