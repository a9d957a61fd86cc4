import numpy as np

from eval import attacks, protocols
from eval.datasets import Log, visit
from eval.methods import Default, Paper
from eval.replay import Replay
from tarry.domain.times import SECOND
from tests.calibrated.histories import at, history, printer


def printer_log():
    past = history(printer, days=21)
    ends = past.starts + (past.durations * SECOND).astype(int)
    visits = map(visit, range(len(ends)), past.starts.tolist(), ends.tolist())
    return Log(past.days, {"printer": list(visits)})


def test_both_simulated_attacks_are_caught_with_far_fewer_other_alerts_than_the_papers():
    tallies = protocols.simulated(range(3), [Default(), Paper()])
    assert tallies[Default()].caught == tallies[Default()].known == 6
    assert tallies[Default()].other_alerts * 10 < tallies[Paper()].other_alerts


def test_injected_attacks_are_caught_in_a_week_that_follows_training():
    score = protocols.injected(printer_log(), 14, [Default()])[Default()]
    assert score.zone_days == 7
    assert score.long_stays_caught > 0.9
    assert score.bursts_caught > 0.9


def test_an_ordinary_visit_is_not_counted_as_a_caught_attack():
    log = printer_log()
    replay = Replay(log.zones["printer"])
    detectors = replay.train(Default(), log.days[:14])
    assert not replay.catches(detectors, [visit(10**9, at(15, 12), at(15, 12) + 20 * SECOND)])


def test_attacks_in_a_quiet_zone_are_three_times_its_stays_and_five_people():
    visits = [visit(day, at(day, 9), at(day, 9) + 10 * SECOND) for day in range(7)]
    drawn = attacks.draw(visits, printer_log().days[:1], 1, np.random.default_rng(0))
    ((stay,),), (burst,) = drawn
    assert (stay.start, stay.seconds, len(burst)) == (at(0, 9), 30, 5)
