from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from tests.calibrated.histories import (
    MONDAY,
    SATURDAY,
    WEDNESDAY,
    at,
    history,
    learn,
    printer,
    shut_at_weekends,
    square,
    threshold,
    with_visits,
)


def kinds(model):
    return {row.kind for row in model.table()}


def test_days_that_are_alike_are_not_told_apart():
    for seed in range(20):
        assert kinds(learn(history(printer, 28, seed), "burst")) == {"ordinary days"}


def test_an_office_that_shuts_at_weekends_has_two_kinds_of_day():
    assert kinds(learn(history(shut_at_weekends), "burst")) == {"weekdays", "weekends"}


def test_a_weekly_market_raises_the_thresholds_of_its_own_morning_only():
    model = learn(history(square, 21), "burst")
    assert kinds(model) == {"ordinary days", "Wednesdays"}
    assert threshold(model, 10, WEDNESDAY) > 2 * threshold(model, 10, MONDAY)


def test_one_strange_day_makes_no_kind():
    past = with_visits(history(printer), np.linspace(at(1, 10), at(1, 11), 200).astype(int), 20)
    assert kinds(learn(past, "burst")) == {"ordinary days"}


def test_holidays_that_were_seen_to_differ_are_a_kind():
    holidays = frozenset(MONDAY + timedelta(n) for n in (1, 10, 18))

    def shop(rng, day):
        return square(rng, MONDAY) if day in holidays else printer(rng, day)

    model = learn(replace(history(shop, 21), holidays=holidays), "burst")
    assert threshold(model, 14, holiday=True) > 3 * threshold(model, 14)


def test_a_first_holiday_is_taken_for_a_sunday():
    model = learn(history(shut_at_weekends), "burst")
    assert model.usual(MONDAY, 150, True).startswith("on weekends")


def test_a_first_weekend_is_taken_for_an_ordinary_day():
    model = learn(history(printer, days=5), "burst")
    assert threshold(model, 15, SATURDAY) == threshold(model, 15, MONDAY)


def test_a_clock_change_in_training_leaves_the_slots_on_local_time():
    for first in (date(2026, 3, 23), date(2026, 10, 19)):
        past = history(vault_at_eight, timezone="Europe/Paris", first=first)
        rows = learn(past, "burst", timezone="Europe/Paris").table()
        assert 8 * 12 < max(rows, key=lambda row: row.mean).slot <= 8 * 12 + 6


def vault_at_eight(rng, day):
    return rng.uniform(8, 8.1, 20), np.full(20, 10.0)
