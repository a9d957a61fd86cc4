"""Who works in the office, and the habits that make each of them differ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tarry.simulator.floor import OFFICE_DOORS, Point


class Role(NamedTuple):
    head_count: int
    arrives_h: float
    works_h: float
    errands: dict[str, float]
    """How many of each a day, on average."""


ROLES = {
    "engineer": Role(18, 8.9, 8.7, {"print": 1.8, "coffee": 1.5, "washroom": 2, "colleague": 2}),
    "assistant": Role(3, 8.3, 8.4, {"print": 8, "coffee": 1.5, "washroom": 2, "colleague": 4}),
    "manager": Role(2, 8.7, 9.4, {"print": 2, "coffee": 2, "washroom": 2, "colleague": 5}),
    "administrator": Role(3, 8.5, 9, {"print": 1, "coffee": 1.5, "washroom": 2, "server": 3}),
    "cleaner": Role(1, 7.0, 1.5, {"washroom": 2, "colleague": 10}),
}


@dataclass(frozen=True)
class Person:
    badge: str
    role: str
    door: Point
    arrives_h: float
    works_h: float
    errands: dict[str, float]
    speed_m_s: float
    slowness: float
    """Stretches all of this person's stays."""
    lunches_out: float
    """The chance of it, on any day."""


def hire(rng: np.random.Generator) -> list[Person]:
    roles = [name for name, role in ROLES.items() for _ in range(role.head_count)]
    return [
        Person(
            badge=f"badge-{number:02}",
            role=name,
            door=OFFICE_DOORS[number % len(OFFICE_DOORS)],
            arrives_h=rng.normal(ROLES[name].arrives_h, 0.35),
            works_h=ROLES[name].works_h * rng.normal(1, 0.04),
            errands={
                errand: rate * rng.gamma(8, 1 / 8) for errand, rate in ROLES[name].errands.items()
            },
            speed_m_s=rng.uniform(1.1, 1.5),
            slowness=rng.lognormal(0, 0.15),
            lunches_out=rng.beta(2, 2),
        )
        for number, name in enumerate(roles, start=1)
    ]
