"""What really happens in a day, before any sensor sees it. Times are seconds after midnight."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tarry.simulator.floor import Point, route
from tarry.simulator.people import Person


class Walk(NamedTuple):
    """One unbroken passage under the cameras."""

    role: str
    knots: list[tuple[float, float, float]]
    """Time, x and y, with straight lines in between."""


class Swipe(NamedTuple):
    badge: str
    time: float
    zone: str
    type: str


@dataclass
class Movements:
    walks: list[Walk] = field(default_factory=list)
    swipes: list[Swipe] = field(default_factory=list)


class Walker:
    """Moves one person through the day, and writes it down."""

    def __init__(
        self, person: Person, start: float, at: Point, log: Movements, rng: np.random.Generator
    ) -> None:
        self.person, self.now, self._at, self._log, self._rng = person, start, at, log, rng
        self._knots: list[tuple[float, float, float]] = []

    def go(self, goal: Point) -> None:
        if not self._knots:
            self._knots.append((self.now, *self._at))
        speed = self.person.speed_m_s * self._rng.lognormal(0, 0.08)
        for point in route(self._at, goal, lane=self._rng.normal(0, 0.22))[1:]:
            self.now += math.dist(self._at, point) / speed
            self._at = point
            self._knots.append((self.now, *point))

    def stand(self, seconds: float) -> None:
        self.now += seconds
        self._knots.append((self.now, *self._at))

    def disappear(self, seconds: float = 0) -> None:
        """Through a door, where no camera follows."""
        self._log.walks.append(Walk(self.person.role, self._knots))
        self._knots = []
        self.now += seconds

    def swipe(self, zone: str, type: str = "touch") -> None:
        self._log.swipes.append(Swipe(self.person.badge, self.now, zone, type))

    def use_server_room(self, seconds: float) -> None:
        self.swipe("server-room", "enter")
        self.disappear(seconds)
        self.swipe("server-room", "exit")
