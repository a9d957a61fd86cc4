"""The three experiments: injected attacks, known events, and the simulator's attacks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eval import attacks
from eval.datasets import Log
from eval.methods import Method
from eval.office import visits_by_zone
from eval.replay import Replay
from tarry.domain.incidents import group
from tarry.domain.times import HOUR, Span, from_datetime, local_days
from tarry.simulator import simulate

_TEST_DAYS = 7
_ATTACKS_A_FOLD = 100
_EVENT_TRAINING_DAYS = 28


@dataclass
class Score:
    zone_days: int = 0
    alerts: int = 0
    by_rule: Counter[str] = field(default_factory=Counter)
    """Episodes, before those that overlap become one alert."""
    long_stays: list[bool] = field(default_factory=list)
    bursts: list[bool] = field(default_factory=list)

    @property
    def alerts_a_day(self) -> float:
        return self.alerts / self.zone_days

    @property
    def long_stays_caught(self) -> float:
        return float(np.mean(self.long_stays))

    @property
    def bursts_caught(self) -> float:
        return float(np.mean(self.bursts))


@dataclass
class Tally:
    caught: int = 0
    known: int = 0
    other_alerts: int = 0


def injected(log: Log, training_days: int, methods: Sequence[Method]) -> dict[Method, Score]:
    """Train, test on the next week, and roll on by a week. All methods meet the same attacks."""
    rng = np.random.default_rng(0)
    scores = {method: Score() for method in methods}
    for visits in log.zones.values():
        replay = Replay(visits)
        for split in range(training_days, len(log.days), _TEST_DAYS):
            past, test = log.days[split - training_days : split], log.days[split:][:_TEST_DAYS]
            drawn = attacks.draw(visits, test, _ATTACKS_A_FOLD, rng)
            for method, score in scores.items():
                detectors = replay.train(method, past)
                episodes = replay.raised_on(detectors, test)
                score.zone_days += len(test)
                score.alerts += len(group(episodes))
                score.by_rule.update(episode.rule for episode in episodes)
                score.long_stays += [replay.catches(detectors, each) for each in drawn.long_stays]
                score.bursts += [replay.catches(detectors, each) for each in drawn.bursts]
    return scores


def known_events(log: Log, events: list[Span], method: Method) -> Tally:
    """Retrained every day, on days that hold earlier events which nobody has marked."""
    (visits,) = log.zones.values()
    replay = Replay(visits)
    times = []
    for index in range(_EVENT_TRAINING_DAYS, len(log.days)):
        detectors = replay.train(method, log.days[index - _EVENT_TRAINING_DAYS : index])
        episodes = replay.raised_on(detectors, [log.days[index]])
        times += [incident[0].time for incident in group(episodes)]
    first, _ = local_days(log.days[_EVENT_TRAINING_DAYS], log.days[-1], "UTC")
    near = np.array(
        [[a - HOUR <= time <= b + HOUR for time in times] for a, b in events if a >= first], bool
    )
    return Tally(int(near.any(axis=1).sum()), len(near), int((~near.any(axis=0)).sum()))


def simulated(seeds: range, methods: Sequence[Method]) -> dict[Method, Tally]:
    """An attack counts if an alert names the intruder while the intruder is still there."""
    tallies = {method: Tally() for method in methods}
    for seed in seeds:
        office = simulate(seed)
        normal = [day.date for day in office.days if not day.attack]
        attacked = [day.date for day in office.days if day.attack]
        for zone, visits in visits_by_zone(office).items():
            replay = Replay(visits, office.timezone)
            here = [day.attack for day in office.days if day.attack and day.attack.zone == zone]
            for method, tally in tallies.items():
                others = group(replay.raised_on(replay.train(method, normal), attacked))
                for attack in here:
                    start, end = from_datetime(attack.start), from_datetime(attack.end)
                    hits = [
                        incident
                        for incident in others
                        if any(
                            attack.track in e.tracks and start <= e.time <= end for e in incident
                        )
                    ]
                    others = [incident for incident in others if incident not in hits]
                    tally.known += 1
                    tally.caught += bool(hits)
                tally.other_alerts += len(others)
    return tallies
