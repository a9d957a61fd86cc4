"""The paper's two attacks, at the scale of its Figures 6 and 7."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from tarry.simulator import floor
from tarry.simulator.movements import Movements, Walker
from tarry.simulator.people import Person

_HOUR_S = 3600
SPARE_BADGE = "badge-spare"
"""An administrator's badge that lies in a drawer, so its owner is never in two places at once."""


@dataclass(frozen=True)
class Attack:
    zone: str
    track: str
    start: datetime
    end: datetime
    description: str


class Intrusion(NamedTuple):
    """An attack as it is acted out, in seconds after midnight."""

    movements: Movements
    zone: str
    badge: str | None
    """None where only the cameras see the intruder."""
    start: float
    end: float
    description: str


def at_the_printer(people: list[Person], rng: np.random.Generator) -> Intrusion:
    disguise = next(person for person in people if person.role == "engineer")
    log = Movements()
    walker = Walker(disguise, rng.uniform(15.1, 15.7) * _HOUR_S, floor.ENTRANCE, log, rng)
    walker.go(floor.PRINTER)
    start = walker.now
    walker.stand(rng.uniform(540, 660))
    end = walker.now
    walker.go(floor.ENTRANCE)
    walker.disappear()
    story = "An intruder dressed as an employee works on the printer for about ten minutes."
    return Intrusion(log, "printer", None, start, end, story)


def in_the_server_room(people: list[Person], rng: np.random.Generator) -> Intrusion:
    disguise = next(person for person in people if person.role == "administrator")
    log = Movements()
    arrives = rng.uniform(17.0, 17.08) * _HOUR_S
    walker = Walker(replace(disguise, badge=SPARE_BADGE), arrives, floor.ENTRANCE, log, rng)
    walker.go(floor.SERVER_DOOR)
    start = walker.now
    for _ in range(3):
        walker.use_server_room(rng.uniform(60, 150))
        walker.go(floor.ENTRANCE)
        walker.go(floor.SERVER_DOOR)
    walker.use_server_room(rng.uniform(1900, 2400))
    end = walker.now
    walker.go(floor.ENTRANCE)
    walker.disappear()
    story = "An intruder with a stolen badge carries in three loads, then stays over half an hour."
    return Intrusion(log, "server-room", SPARE_BADGE, start, end, story)
