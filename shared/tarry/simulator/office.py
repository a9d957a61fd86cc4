"""Normal working days, then one day for each attack."""

import datetime as dt
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from tarry.domain.times import from_seconds, local_days, to_datetime
from tarry.simulator import attacks, floor, sensors
from tarry.simulator.attacks import Attack, Intrusion
from tarry.simulator.movements import Movements
from tarry.simulator.people import hire
from tarry.simulator.routines import working_day

FIRST_DAY = dt.date(2026, 2, 2)
_TRACK_IDS_A_DAY = 10_000


@dataclass(frozen=True)
class Day:
    date: dt.date
    positions: pl.DataFrame
    """source, track, time, x, y, class; sorted by time."""
    events: pl.DataFrame
    """source, track, time, zone, type; sorted by time."""
    attack: Attack | None


@dataclass(frozen=True)
class Office:
    timezone: str
    zones: dict[str, dict[str, Any]]
    roster: dict[str, str]
    """Each badge's class."""
    days: list[Day]
    """Monday to Friday only: the office is shut at weekends."""


def simulate(seed: int, first_day: dt.date = FIRST_DAY, normal_days: int = 9) -> Office:
    rng = np.random.default_rng(seed)
    people = hire(rng)
    plots = [*[None] * normal_days, attacks.at_the_printer, attacks.in_the_server_room]
    calendar = (first_day + dt.timedelta(days=n) for n in count())
    dates = (date for date in calendar if date.weekday() < 5)
    days = []
    for number, (plot, date) in enumerate(zip(plots, dates, strict=False)):
        normal = working_day(people, rng)
        intrusion = plot(people, rng) if plot else None
        days.append(_record(date, normal, intrusion, (number + 1) * _TRACK_IDS_A_DAY, rng))
    roster = {person.badge: person.role for person in people}
    roster[attacks.SPARE_BADGE] = "administrator"
    return Office(floor.TIMEZONE, floor.zones(), roster, days)


def _record(
    date: dt.date,
    normal: Movements,
    intrusion: Intrusion | None,
    first_id: int,
    rng: np.random.Generator,
) -> Day:
    # The clocks change on Sundays, so on a working day local time is time since midnight.
    midnight, _ = local_days(date, date, floor.TIMEZONE)
    extra = intrusion.movements if intrusion else Movements()
    walks = normal.walks + extra.walks
    positions = sensors.positions(walks, len(normal.walks), midnight, first_id, rng)
    attack = None
    if intrusion:
        attack = Attack(
            zone=intrusion.zone,
            track=intrusion.badge or str(first_id + 2 * len(normal.walks)),
            start=to_datetime(midnight + from_seconds(round(intrusion.start, 3))),
            end=to_datetime(midnight + from_seconds(round(intrusion.end, 3))),
            description=intrusion.description,
        )
    return Day(date, positions, sensors.events(normal.swipes + extra.swipes, midnight), attack)
