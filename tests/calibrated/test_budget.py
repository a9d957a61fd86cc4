import numpy as np
import pytest

from tarry.domain.calibrated import samples
from tarry.domain.calibrated.defaults import DEFAULT_RULES
from tests.calibrated.histories import grid_of, history, learn, printer, threshold, vault

WEEKS = 4


def false_alerts(model, rule, future):
    grid = grid_of(rule)
    measure = samples.stays if rule == "long-stay" else samples.visit_counts
    values = measure(future, grid)
    limits = np.array(
        [[model.threshold(day, s + 1, False) for s in range(grid.slots)] for day in future.days]
    )
    above = values.value > limits[values.day, values.slot]
    return above.sum() if rule == "long-stay" else (above[1:] & ~above[:-1]).sum()


def test_the_default_rules_share_the_whole_budget():
    assert sum(rule.share for rule in DEFAULT_RULES.values()) == pytest.approx(1)


@pytest.mark.parametrize("rule", ["long-stay", "burst"])
@pytest.mark.parametrize("budget", [1, 4, 16])
def test_false_alerts_come_within_a_factor_of_two_of_the_budget(rule, budget):
    seeds = range(30)
    raised = sum(
        false_alerts(
            learn(history(printer, seed=seed), rule, budget),
            rule,
            history(printer, days=7 * WEEKS, seed=seed + 1000),
        )
        for seed in seeds
    )
    allowed = budget * DEFAULT_RULES[rule].share * WEEKS * len(seeds)
    assert allowed / 2 < raised < allowed * 2


@pytest.mark.parametrize("rule", ["long-stay", "burst", "occupation"])
def test_a_larger_budget_lowers_the_threshold(rule):
    past = history(printer)
    assert threshold(learn(past, rule, 10), 15) < threshold(learn(past, rule, 0.1), 15)


def test_a_short_history_gives_wider_thresholds():
    def typical(days):
        models = [learn(history(vault, days, seed), "long-stay") for seed in range(20)]
        return np.median([threshold(model, 15) for model in models])

    assert typical(4) > 1.2 * typical(56)
