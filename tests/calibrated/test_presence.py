from dataclasses import replace

import numpy as np
import pytest

from tarry.domain.errors import Invalid
from tests.calibrated.histories import (
    MONDAY,
    at,
    history,
    learn,
    printer,
    slot_at,
    threshold,
    vault,
    with_visits,
)


@pytest.mark.parametrize("zone", [vault, printer])
def test_after_14_days_with_no_night_visit_anyone_at_three_is_an_alert(zone):
    for seed in range(10):
        model = learn(history(zone, seed=seed), "unusual-time")
        assert threshold(model, 3) == 0
        assert threshold(model, 12) is None
        assert model.rarity(MONDAY, slot_at(model, 3), False, 1) > 30
        assert model.usual(MONDAY, slot_at(model, 3), False) == "at 03:00 nobody usually comes"


def test_one_day_is_too_little_to_learn_from():
    with pytest.raises(Invalid, match="4 days"):
        learn(history(vault, days=1), "unusual-time")


def test_more_of_the_night_is_watched_as_quiet_nights_add_up():
    def watched(days):
        rows = learn(history(vault, days), "unusual-time").table()
        return sum(row.threshold == 0 for row in rows)

    assert 0 < watched(4) < watched(14)


def test_a_zone_used_round_the_clock_has_no_unusual_time():
    def lobby(rng, day):
        return rng.uniform(0, 24, 5), np.full(5, 10.0)

    assert {row.threshold for row in learn(history(lobby), "unusual-time").table()} == {None}


def test_one_night_intruder_in_training_does_not_open_the_way_for_the_next():
    past = with_visits(history(vault), [at(6, 3)], 200)
    assert threshold(learn(past, "unusual-time"), 3) == 0


def test_a_night_visit_closed_as_false_is_learned():
    past = with_visits(history(vault), [at(6, 3)], 200)
    past = replace(past, dismissed=[(at(6, 3), at(6, 3))])
    assert threshold(learn(past, "unusual-time"), 3) is None


def test_hours_that_were_never_observed_are_not_taken_for_quiet_ones():
    past = replace(history(vault), gaps=[(at(day, 2), at(day, 4)) for day in range(14)])
    model = learn(past, "unusual-time")
    assert threshold(model, 3) is None
    assert threshold(model, 1) == 0
