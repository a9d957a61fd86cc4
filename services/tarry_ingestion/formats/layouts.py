"""The fields of a position, of a zone event and of a finished visit."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl


@dataclass(frozen=True, eq=False)
class Layout:
    name: str
    texts: tuple[str, ...]
    numbers: tuple[str, ...]
    required: tuple[str, ...]
    times: tuple[str, ...] = ("time",)
    stand_ins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a required field, the others that will do in its place."""
    extras: tuple[str, ...] = ("date", "source")
    """What only a table can have."""

    @cached_property
    def fields(self) -> tuple[str, ...]:
        first, *others = self.texts
        return (first, *self.times, *others, *self.numbers)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """The columns as formats find them, with times still as text."""
        return {name: pl.Float64() if name in self.numbers else pl.String() for name in self.fields}

    def ways_to_give(self, name: str) -> tuple[str, ...]:
        return (name, *self.stand_ins.get(name, ()))

    def lacking(self, present: Collection[str]) -> list[str]:
        return [
            name
            for name in self.required
            if not any(each in present for each in self.ways_to_give(name))
        ]


POSITIONS = Layout(
    name="positions",
    texts=("track", "class"),
    numbers=("x", "y", "z"),
    required=("track", "time", "x", "y"),
)

# Whether an event needs a track depends on its type.
EVENTS = Layout(
    name="events",
    texts=("track", "class", "zone", "type", "reader"),
    numbers=(),
    required=("time", "zone", "type"),
    stand_ins={"zone": ("reader",), "type": ("reader", "direction", "result")},
    extras=("date", "source", "direction", "result", "status"),
)

VISITS = Layout(
    name="visits",
    texts=("track", "class", "zone"),
    numbers=("seconds",),
    required=("zone", "start", "end"),
    times=("start", "end"),
    stand_ins={"end": ("seconds",)},
)

LAYOUTS = (POSITIONS, VISITS, EVENTS)
FIELDS = tuple(dict.fromkeys(name for each in LAYOUTS for name in (*each.fields, *each.extras)))
EVENT_TYPES = ("enter", "exit", "touch", "denied")


def needs(layouts: Iterable[Layout]) -> str:
    return "; ".join(f"{each.name} need {', '.join(each.required)}" for each in layouts)
