from dataclasses import replace

import numpy as np
import pytest

from tests.calibrated.histories import at, history, learn, printer, threshold, with_visits

BURST = np.linspace(at(3, 15), at(3, 15.4), 60).astype(np.int64)


def changes(rule, spoil):
    """The factor by which the threshold at 15:00 moves, over several histories."""
    pasts = [history(printer, seed=seed) for seed in range(15)]
    return [threshold(learn(spoil(p), rule), 15) / threshold(learn(p, rule), 15) for p in pasts]


@pytest.mark.parametrize("rule", ["long-stay", "occupation"])
def test_a_phantom_that_stays_six_hours_hardly_moves_the_threshold(rule):
    factors = changes(rule, lambda past: with_visits(past, [at(3, 11)], 6 * 3600))
    assert np.median(factors) < 1.2
    assert max(factors) < 1.5


def test_an_unreported_burst_hardly_moves_the_threshold():
    factors = changes("burst", lambda past: with_visits(past, BURST, 20))
    assert np.median(factors) < 1.2
    assert max(factors) < 1.5


def test_a_confirmed_incident_is_as_if_it_had_never_happened():
    past = replace(history(printer), gaps=[(at(3, 15), at(3, 16))])
    for rule in ("long-stay", "burst", "occupation", "unusual-time"):
        assert learn(with_visits(past, BURST, 600), rule) == learn(past, rule)


def test_a_burst_closed_as_false_raises_the_threshold():
    past = with_visits(history(printer), BURST, 20)
    dismissed = replace(past, dismissed=[(at(3, 15), at(3, 15.5))])
    assert threshold(learn(dismissed, "burst"), 15.4) > 1.5 * threshold(learn(past, "burst"), 15.4)


def test_an_outage_is_not_learned_as_an_empty_zone():
    full = history(printer)
    kept = full.starts >= at(7, 0)
    past = replace(full, starts=full.starts[kept], durations=full.durations[kept])
    noon = learn(replace(past, gaps=[(at(0, 0), at(7, 0))]), "burst").table()[12 * 12]
    assert noon.mean == pytest.approx(3, rel=0.3)
