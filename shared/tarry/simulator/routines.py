"""A normal working day. Stays are log-normal, and a few last several times longer still."""

import numpy as np

from tarry.simulator import floor
from tarry.simulator.movements import Movements, Walker
from tarry.simulator.people import Person

_HOUR_S = 3600
_ABSENCE = 0.06


def working_day(people: list[Person], rng: np.random.Generator) -> Movements:
    log = Movements()
    # Busy days and meetings are shared by everyone, so counts vary more than Poisson ones.
    workload = rng.gamma(25, 1 / 25)
    meeting = rng.choice([10, 11, 14, 16]) * _HOUR_S
    for person in people:
        if rng.random() > _ABSENCE:
            _work(person, workload, meeting, log, rng)
    return log


def _work(
    person: Person, workload: float, meeting: float, log: Movements, rng: np.random.Generator
) -> None:
    arrives = (person.arrives_h + 0.2 * np.clip(rng.standard_t(4), -4, 8)) * _HOUR_S
    leaves = arrives + person.works_h * rng.lognormal(0, 0.05) * _HOUR_S
    plan = [
        (time, errand)
        for errand, rate in person.errands.items()
        for time in rng.uniform(arrives, leaves, rng.poisson(rate * workload))
    ]
    if rng.random() < person.lunches_out:
        plan.append((rng.normal(12.3, 0.3) * _HOUR_S, "lunch"))
    if rng.random() < 0.3:
        plan.append((meeting + rng.normal(0, 90), "meeting"))

    walker = Walker(person, arrives, floor.ENTRANCE, log, rng)
    walker.swipe("entrance")
    walker.go(person.door)
    walker.disappear()
    for time, errand in sorted(plan):
        walker.now = max(walker.now + 20, min(time, leaves))
        if walker.now >= leaves:
            break
        _run(errand, walker, rng)
        walker.go(person.door)
        walker.disappear()
    walker.now = max(walker.now + 20, leaves)
    walker.go(floor.ENTRANCE)
    walker.swipe("entrance")
    walker.disappear()


def _run(errand: str, walker: Walker, rng: np.random.Generator) -> None:
    def stay(median_s: float, spread: float, held_up: float = 0) -> float:
        delay = rng.uniform(2, 3) if rng.random() < held_up else 1
        return median_s * walker.person.slowness * rng.lognormal(0, spread) * delay

    match errand:
        case "print":
            walker.go(floor.PRINTER)
            if rng.random() < 0.4:
                walker.swipe("copier")
            walker.stand(stay(20, 0.5, held_up=0.03))
        case "coffee":
            x, y = floor.COFFEE_CORNER
            walker.go((x + rng.uniform(-1.4, 1.4), y + rng.uniform(-0.8, 0.8)))
            walker.stand(stay(55, 0.6, held_up=0.1))
        case "server":
            walker.go(floor.SERVER_DOOR)
            walker.use_server_room(stay(220, 0.45, held_up=0.02))
        case "washroom":
            walker.go(floor.WASHROOM_DOOR)
            walker.disappear(stay(180, 0.4))
        case "colleague":
            walker.go(floor.OFFICE_DOORS[rng.integers(len(floor.OFFICE_DOORS))])
            walker.disappear(stay(240, 0.7))
        case "meeting":
            walker.go(floor.MEETING_DOOR)
            walker.disappear(rng.normal(2700, 120))
        case "lunch":
            walker.go(floor.ENTRANCE)
            walker.swipe("entrance")
            walker.disappear(stay(2900, 0.2))
            walker.swipe("entrance")
