"""The same events give the same visits, metrics and alerts, however they are delivered."""

import os
import random
from collections import Counter
from itertools import pairwise

import pytest

from tarry.domain import shelf
from tarry.domain.times import SECOND
from tarry.projection import memory, rebuild, tracking
from tarry.projection.writer import Writer
from tarry.store import metrics
from tests.projection import reference
from tests.projection.offline import OfflineSite, seconds, strip

_SPLIT_EPISODES = [54, 137, 163, 324]
_LOST_STAY_IN_OCCUPATION = 90
_COUNT = int(os.environ.get("TARRY_TEST_SEEDS", "10"))
SEEDS = sorted({*range(_COUNT), *_SPLIT_EPISODES, _LOST_STAY_IN_OCCUPATION})
END = 900
STRIPS = {"a": (0, 4, 2), "b": (3, 8, 6), "c": (7, 9, 0)}
"""Each zone's lowest and highest x, and its grace."""
TIMEOUTS = {"north": 30, "south": 4}
IDLE_TIMEOUT = 40
SOURCES = {
    name: {"track_timeout": timeout, "idle_timeout": IDLE_TIMEOUT}
    for name, timeout in TIMEOUTS.items()
}
MAX_STAY = 100
LIMITS = {"visits": 3, "occupation": 0.45, "mean_duration": 14}
WINDOWS = {"a": (60, 60), "b": (180, 60), "door": (120, 60)}

ZONES = {name: strip(low, high, grace=grace) for name, (low, high, grace) in STRIPS.items()} | {
    "door": {"max_stay": MAX_STAY},
    "line": {"line": {"start": [5.25, -1], "end": [5.25, 1], "direction": "left_to_right"}},
}
RULES = {
    **{
        f"{zone}-{metric}": {
            "kind": "limit",
            "zone": zone,
            "metric": metric,
            "limit": limit,
            "window": {"width": width, "shift": shift},
        }
        for zone, (width, shift) in WINDOWS.items()
        for metric, limit in (LIMITS | {"max_duration": 15}).items()
    },
    "crowd": {"kind": "head_count", "zone": "b", "limit": 1},
    "keep-out": {"kind": "forbidden", "zone": "c", "within": 20},
    "after-hours": {
        "kind": "forbidden",
        "zone": "a",
        "schedule": [{"from": "09:05", "to": "09:08"}],
    },
    "wire": {"kind": "tripwire", "zone": "line", "within": 5},
    "tail": {"kind": "tailgating", "zone": "line", "reader": "door"},
    "denials": {"kind": "repeated_denials", "zone": "door", "count": 2, "within": 60},
    **{
        kind: {"kind": kind, "zone": "door"}
        for kind in ("exit_without_entry", "entry_without_exit", "first_time")
    },
}


def scene(rng, signalling=False):
    """Tracks that wander along a line, pause, vanish and change their ids, and badges at a door."""
    positions = []
    for person in range(rng.randint(2, 8)):
        source, track = rng.choice(list(TIMEOUTS)), f"t{person}"
        time, x = rng.randrange(0, 300, 10), rng.randrange(10)
        while time < END - 200 and rng.random() > 0.012:
            positions.append((source, track, time, x))
            time += rng.choices([0.5, 1, 2, 3, 6, 20, 45], [8, 20, 4, 2, 1, 0.5, 0.4])[0]
            x = min(max(x + rng.choices([0, 0.5, -0.5, 3, -3], [10, 4, 4, 1, 1])[0], -2), 11)
            track = f"t{person}-{time}" if rng.random() < 0.05 else track
    types = ["enter", "enter", "exit", "exit", "touch", "denied"]
    events = {
        (rng.choice("pqr"), rng.randrange(0, 600, rng.choice([5, 50])), rng.choice(types))
        for _ in range(rng.randint(0, 50))
    }
    return with_signals(rng, positions) if signalling else positions, sorted(events)


def with_signals(rng, positions):
    """Tracks are also said to idle, end and be renamed, at fitting moments and at absurd ones."""
    signals = set()
    for (source, track, time, _), (_, following, then, _) in pairwise(positions):
        notable = following != track or then - time > 3
        for kind in ("idle", "rename", "end"):
            if rng.random() < (0.4 if notable else 0.01):
                successor = rng.choice([following] * 3 + [rng.choice(positions)[1]])
                if kind != "rename" or successor != track:
                    said = (kind, successor if kind == "rename" else "")
                    signals.add((source, track, time + rng.choice([0, 0, 0.5, 3, 25]), said))
    return positions + sorted(signals)


def deliveries(rng, positions, events):
    """All rows in some order, with repeats, cut into batches of any size."""
    rows = [(time, source, (track, time, x)) for source, track, time, x in positions]
    rows += [
        (time, f"reader-{type_}", (track, time, "door", type_)) for track, time, type_ in events
    ]
    rows += rng.sample(rows, len(rows) // 10)
    lateness = rng.choice([0, 0, 3, 40, 10_000])
    share = rng.choice([0.05, 0.3, 1])
    rows.sort(key=lambda row: row[0] + lateness * rng.random() * (rng.random() < share))
    if rng.random() < 0.1:
        rows.reverse()
    largest = rng.choice([8, 30, 200])
    while rows:
        size = rng.randint(1, largest)
        yield rows[:size]
        del rows[:size]


def deliver(site, batch, writer):
    """Return how many rows were new."""
    accepted = 0
    for post, last in ((site.signals, tuple), (site.positions, int | float), (site.events, str)):
        own = [(source, row) for _, source, row in batch if isinstance(row[-1], last)]
        halves = (own[: len(own) // 2], own[len(own) // 2 :])
        requests = [
            (source, [row for each, row in half if each == source])
            for half in halves
            for source in dict(half)
        ]
        for receipt in post(requests, writer) if requests else ():
            assert receipt.rejected == []
            accepted += receipt.accepted
    return accepted


def expected_visits(positions, events):
    return reference.visits_from_events(events, "door", MAX_STAY) + [
        visit
        for zone, (low, high, grace) in STRIPS.items()
        for source, timeout in TIMEOUTS.items()
        for visit in reference.visits_from_positions(
            [row for row in positions if row[0] == source],
            zone,
            low,
            high,
            grace,
            timeout,
            IDLE_TIMEOUT,
        )
    ]


def signals_with(seed):
    return seed % 5 < 3 and seed not in _SPLIT_EPISODES


def outline(findings):
    return sorted((f.rule, seconds(f.time), f.track or "", f.value, f.count) for f in findings)


@pytest.fixture(autouse=True)
def short_memory(request, monkeypatch):
    """With every third seed, so little is remembered that most of the past must be fetched."""
    if request.node.callspec.params["seed"] % 3 == 1:
        monkeypatch.setattr(memory, "_SPARE", 5 * SECOND)
        monkeypatch.setattr(memory, "_LOOSE", SECOND)
        monkeypatch.setattr(shelf, "_FEWEST", 1)
        monkeypatch.setattr(memory, "_FEW_TRACKS", 1)
        monkeypatch.setattr(memory, "_TRACK_IDLE", 5 * SECOND)
        monkeypatch.setattr(tracking, "_TRACK_SPARE", SECOND)


def new_site(writer, **configuration):
    return OfflineSite(writer).configure(sources=SOURCES, **configuration)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_delivery_gives_the_reference_s_results_and_a_back_test_s_alerts(writer, seed):
    rng = random.Random(seed)
    positions, events = scene(rng, signals_with(seed))
    # Without a line, stretches that are outside every zone are passed over.
    zones = {name: zone for name, zone in ZONES.items() if name != "line" or seed % 2}
    rules = {name: rule for name, rule in RULES.items() if rule["zone"] in zones}
    site = new_site(writer, zones=zones, rules=rules)
    copies = [writer, Writer(writer.engine)][: rng.randint(1, 2)]
    accepted = 0
    for batch in deliveries(rng, positions, events):
        restarted = rng.random() < 0.03
        accepted += deliver(site, batch, Writer(writer.engine) if restarted else rng.choice(copies))
        if rng.random() < 0.1:
            site.wait(rng.choice([1, 10, 200]))
        if (chance := rng.random()) < 0.02:
            metrics.refresh(writer.engine)
        elif chance < 0.05:
            site.configure()
    site.wait(3600)

    assert accepted == sum(not isinstance(row[-1], tuple) for row in positions + events)
    expected = expected_visits(positions, events)
    assert [v for v in site.visits() if v[0] != "line"] == sorted(v[:5] for v in expected)

    standing = site.standing()
    raised = Counter(finding.rule for finding in standing)
    for zone, (width, shift) in WINDOWS.items():
        visits = [visit for visit in expected if visit.zone == zone]
        for name in (*LIMITS, "max_duration"):
            found = site.metric(zone, name, width, shift, END + width)
            values = [reference.metric(name, visits, start, end) for start, end, _ in found]
            assert [value for _, _, value in found] == pytest.approx(values)
            if name in LIMITS:
                assert raised[f"{zone}-{name}"] == reference.runs_above(values, LIMITS[name]), name
        stays = [(seconds(f.time), f.track) for f in standing if f.rule == f"{zone}-max_duration"]
        assert sorted(stays) == sorted(reference.long_stays(visits, 15))
    assert outline(standing) == outline(site.backtest())

    opened = [record.alert.id for record in site.feed() if record.action == "opened"]
    assert len(opened) == len(set(opened))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_rebuild_beside_ingestion_gives_the_new_zones_their_visits(writer, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rebuild, "POSITIONS_A_STEP", rng.choice([25, 60, 1000]))
    monkeypatch.setattr(rebuild, "EVENTS_A_STEP", rng.choice([3, 1000]))
    positions, events = scene(rng, signals_with(seed))
    earlier = {"a": strip(2, 9, grace=0), "b": strip(3, 8, grace=30), "door": {"max_stay": 300}}
    site = OfflineSite(writer).configure(earlier, sources={"north": {"track_timeout": 2}})
    batches = deliveries(rng, positions, events)
    for _ in range(rng.randint(1, 40)):
        deliver(site, next(batches, []), writer)

    site.configure(ZONES, sources=SOURCES)
    site.rebuild(between_steps=lambda: deliver(site, next(batches, []), writer))
    for batch in batches:
        deliver(site, batch, writer)
    site.wait(3600)
    expected = expected_visits(positions, events)
    assert [v for v in site.visits() if v[0] != "line"] == sorted(v[:5] for v in expected)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_a_rebuild_with_nothing_changed_changes_nothing(writer, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rebuild, "POSITIONS_A_STEP", 40)
    monkeypatch.setattr(rebuild, "EVENTS_A_STEP", 4)
    site = new_site(writer, zones=ZONES, rules=RULES)
    for batch in deliveries(rng, *scene(rng, signals_with(seed))):
        deliver(site, batch, writer)
    site.wait(3600)
    before = (site.visits(), site.feed())
    site.rebuild()
    assert (site.visits(), site.feed()) == before
