import subprocess
import sys
from dataclasses import replace
from typing import get_args

import msgspec
import numpy as np
import pytest

from tarry.domain.calibrated.defaults import Pattern
from tarry.domain.calibrated.fit import fit
from tarry.domain.calibrated.model import Calibrated
from tarry.domain.windows import Grid
from tests.calibrated.histories import (
    MONDAY,
    at,
    history,
    learn,
    printer,
    shut_at_weekends,
    square,
    threshold,
    vault,
    with_visits,
)


def lasting(seconds):
    past = history(printer)
    return replace(past, durations=np.full(len(past.starts), seconds, dtype=float))


EMPTY = history(lambda rng, day: (np.zeros(0), np.zeros(0)))
PASTS = {
    "nobody": EMPTY,
    "one visit": with_visits(EMPTY, [at(2, 12)], 30),
    "six at once": with_visits(EMPTY, [at(2, 12)] * 6, 30),
    "only touches": lasting(0),
    "only lost stays": lasting(np.nan),
    "always a minute": lasting(60),
    "always occupied": lasting(90_000),
    "all an outage": replace(history(vault), gaps=[(at(-1, 0), at(15, 0))]),
    "all dismissed": replace(history(vault), dismissed=[(at(-1, 0), at(15, 0))]),
    "four days": history(vault, days=4),
    "thousands a day": history(square),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pattern", get_args(Pattern))
@pytest.mark.parametrize("past", PASTS)
def test_any_history_window_and_budget_give_a_model_that_survives_json(past, pattern):
    for width, shift, budget in [(1800, 300, 0.1), (86_400, 86_400, 100), (7200, 3600, 1e-5)]:
        model = fit(PASTS[past], pattern, Grid("UTC", width, shift), budget)
        assert msgspec.json.decode(msgspec.json.encode(model), type=Calibrated) == model
        assert all(row.threshold is None or row.threshold >= 0 for row in model.table())
        rarities = [model.rarity(MONDAY, 1, False, value) for value in (0, 0.5, 1, 9, 1e4, 1e7)]
        assert rarities == sorted(rarities)
        model.level(MONDAY, 1, False, 1e7)
        assert model.usual(MONDAY, 1, True)


@pytest.mark.parametrize("rule", ["long-stay", "occupation"])
def test_level_is_the_inverse_of_rarity(rule):
    model = learn(history(printer), rule)
    slot = 15 * 3600 // model.shift_s
    for days in (50, 500, 2000):
        level = model.level(MONDAY, slot, False, days)
        assert model.rarity(MONDAY, slot, False, level) == pytest.approx(days, rel=0.02)


def test_the_first_count_above_the_threshold_is_the_first_rarer_than_the_budget():
    model = fit(history(printer), "visits", Grid("UTC", 1800, 300), alerts_per_week=0.1)
    limit = model.threshold(MONDAY, 180, False)
    assert model.level(MONDAY, 180, False, 70) == limit
    assert (
        model.rarity(MONDAY, 180, False, limit) <= 70 < model.rarity(MONDAY, 180, False, limit + 1)
    )


def test_touches_teach_nothing_about_stays():
    assert threshold(learn(PASTS["only touches"], "long-stay"), 12) is None
    assert threshold(learn(PASTS["only touches"], "occupation"), 12) is None


def test_anyone_entering_a_zone_that_has_always_been_empty_is_an_alert():
    assert {row.threshold for row in learn(EMPTY, "unusual-time").table()} == {0}


def test_stays_recorded_in_whole_minutes_may_round_up_without_an_alert():
    assert 120 < threshold(learn(PASTS["always a minute"], "long-stay"), 12) < 300


def test_a_model_says_what_is_usual_in_words():
    past = history(shut_at_weekends)
    assert learn(past, "long-stay").usual(MONDAY, 16, False) == (
        "on weekdays at 15:00 stays are usually under 50 s"
    )
    assert learn(past, "burst").usual(MONDAY, 160, False) == (
        "on weekdays between 12:50 and 13:20 there are usually at most 6 visits"
    )


def test_what_is_called_usual_is_never_above_the_threshold():
    model = learn(history(printer), "long-stay", budget=100)
    limit = model.threshold(MONDAY, 16, False)
    assert model.usual(MONDAY, 16, False).endswith(f"under {limit:g} s")


def test_reading_a_model_needs_no_scipy():
    check = "import sys, tarry.domain.calibrated.model; sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
