"""Zones: the places in a site whose visits are counted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

import shapely
from pydantic import Field, model_validator

from tarry.domain.settings import Settings, Slug
from tarry.domain.times import Micros, from_seconds

MAX_VERTICES = 1000
MAX_STAY_S = 366 * 86_400

Budget = Annotated[float, Field(ge=0.001, le=100)]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Point = tuple[Coordinate, Coordinate]
Ring = Annotated[list[Point], Field(min_length=3, max_length=MAX_VERTICES)]


class Circle(Settings):
    center: Point
    radius: float = Field(gt=0, le=1e9)


class Line(Settings):
    """A tripwire. Each crossing is a visit of no length."""

    start: Point
    end: Point
    direction: Literal["both", "left_to_right", "right_to_left"] = Field(
        "both", description="As seen on the plan by someone who walks from `start` to `end`."
    )

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("start and end are the same point")
        return self


class ZoneSettings(Settings):
    """At most one of `polygon`, `circle` and `line`. With none, only zone events reach it."""

    polygon: Ring | None = None
    holes: list[Ring] = Field([], max_length=100)
    circle: Circle | None = None
    line: Line | None = None
    height: tuple[Coordinate, Coordinate] | None = Field(
        None, description="The lowest and highest `z`. A position with no `z` is at height 0."
    )
    sources: list[Slug] | None = Field(
        None, min_length=1, max_length=1000, description="Whose positions it hears. Default: all."
    )
    grace: float = Field(2, ge=0, le=300, description="Seconds outside that do not end a visit.")
    max_stay: float = Field(
        86_400, ge=1, le=MAX_STAY_S, description="Seconds after which a badge's stay is lost."
    )
    group: Slug | None = Field(
        None, description="A badge that enters another zone of this group has left this one."
    )
    learn: bool = Field(True, description="Whether the zone gets its four learned rules.")
    budget: Budget | None = Field(None, description="False alerts a week. Default: the site's.")

    @model_validator(mode="after")
    def _is_one_valid_shape(self) -> Self:
        if sum(shape is not None for shape in (self.polygon, self.circle, self.line)) > 1:
            raise ValueError("give only one of polygon, circle and line")
        if self.holes and not self.polygon:
            raise ValueError("holes need a polygon")
        if self.height and self.height[0] > self.height[1]:
            raise ValueError("height must be [lowest, highest]")
        if self.polygon:
            outline = shapely.Polygon(self.polygon, self.holes)
            if outline.convex_hull.area == 0:
                raise ValueError("polygon has no area: its points lie in a line")
            if not outline.is_valid:
                raise ValueError(f"polygon is not valid: {shapely.is_valid_reason(outline)}")
        return self

    @property
    def has_shape(self) -> bool:
        return any((self.polygon, self.circle, self.line))

    @property
    def of_visits(self) -> str:
        """The settings that visits depend on, for comparing."""
        return self.model_dump_json(exclude={"learn", "budget"}, exclude_defaults=True)


@dataclass(frozen=True)
class Zone:
    id: int
    name: str
    version: int
    settings: ZoneSettings

    @cached_property
    def grace(self) -> Micros:
        return from_seconds(self.settings.grace)

    @cached_property
    def max_stay(self) -> Micros:
        return from_seconds(self.settings.max_stay)

    def hears(self, source: str) -> bool:
        return self.settings.sources is None or source in self.settings.sources
