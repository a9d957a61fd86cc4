"""Synthetic zones. A day's visits are a function of the generator and the date."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from tarry.domain.calibrated.defaults import DEFAULT_BUDGET, DEFAULT_RULES
from tarry.domain.calibrated.fit import fit
from tarry.domain.calibrated.history import History
from tarry.domain.times import HOUR, local_days
from tarry.domain.windows import Grid

MONDAY = date(2026, 1, 5)
WEDNESDAY, SATURDAY = MONDAY + timedelta(2), MONDAY + timedelta(5)


def printer(rng, day):
    hours = rng.uniform(8, 18, rng.poisson(60 * rng.gamma(25, 1 / 25)))
    return hours, rng.lognormal(np.log(20), 0.55, len(hours))


def vault(rng, day):
    hours = rng.uniform(9, 17, rng.poisson(4))
    return hours, rng.lognormal(np.log(200), 0.6, len(hours))


def shut_at_weekends(rng, day):
    return printer(rng, day) if day.weekday() < 5 else (np.zeros(0), np.zeros(0))


def square(rng, day):
    """Thousands a day, and a market on Wednesday mornings."""
    market = rng.normal(10, 1, rng.poisson(1500 * (day.weekday() == 2)))
    hours = np.concatenate([rng.normal(14, 3, rng.poisson(2000)) % 24, market])
    return hours, rng.lognormal(np.log(30), 0.7, len(hours))


def at(day_number, hour, timezone="UTC", first=MONDAY):
    day = first + timedelta(day_number)
    return local_days(day, day, timezone)[0] + round(hour * HOUR)


def history(zone, days=14, seed=0, timezone="UTC", first=MONDAY):
    rng = np.random.default_rng(seed)
    dates = [first + timedelta(number) for number in range(days)]
    hours, seconds = zip(*(zone(rng, day) for day in dates), strict=True)
    starts = np.concatenate(
        [at(n, 0, timezone, first) + (each * HOUR).astype(np.int64) for n, each in enumerate(hours)]
    )
    order = np.argsort(starts)
    return History(starts[order], np.concatenate(seconds)[order], dates)


def with_visits(past, starts, seconds):
    every = np.concatenate([past.starts, starts])
    durations = np.concatenate([past.durations, np.full(len(starts), seconds)])
    order = np.argsort(every)
    return replace(past, starts=every[order], durations=durations[order])


def grid_of(rule, timezone="UTC"):
    return Grid(timezone, DEFAULT_RULES[rule].width_s, DEFAULT_RULES[rule].shift_s)


def learn(past, rule, budget=DEFAULT_BUDGET, timezone="UTC"):
    default = DEFAULT_RULES[rule]
    return fit(past, default.pattern, grid_of(rule, timezone), budget * default.share)


def slot_at(model, hour):
    return int(hour * 3600 // model.shift_s) + 1


def threshold(model, hour, day=MONDAY, holiday=False):
    return model.threshold(day, slot_at(model, hour), holiday)
