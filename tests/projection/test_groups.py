"""Readers whose zones are a group give the same visits, however their swipes are delivered."""

import os
import random

import polars as pl
import pytest

from tarry.domain.readers import ReaderSettings
from tarry.projection import rebuild
from tarry.projection.events import take_events
from tarry.projection.receipts import Delivery
from tarry.store import sites
from tests.projection.offline import OfflineSite, instant, seconds

SEEDS = range(int(os.environ.get("TARRY_TEST_SEEDS", "10")))
MAX_STAY = {"a": 60, "b": 200, "c": 200, "d": 90, "alone": 200}
GROUPS = {"a": "east", "b": "east", "c": "east", "d": "west", "alone": None}
RULES = {
    f"{zone}-{name}": {"zone": zone, **rule}
    for zone in "ab"
    for name, rule in {
        "long": {"kind": "limit", "metric": "max_duration", "limit": 25},
        "in": {"kind": "exit_without_entry"},
        "out": {"kind": "entry_without_exit"},
    }.items()
}


def zones(groups):
    return {zone: {"max_stay": MAX_STAY[zone], "group": groups[zone]} for zone in groups}


def new_site(writer, groups, rules=()):
    site = OfflineSite(writer).configure(zones(groups), rules)
    with site.writing() as write:
        for zone in groups:
            for direction in ("in", "out"):
                reader = ReaderSettings(zone=zone, direction=direction)
                sites.put_reader(write.db, write.site, f"Door {zone}/{direction}", reader, "test")
        write.reconfigure()
    return site


def swipes(rng):
    """Badge, time, zone and what happened. The times are coarse, so that many coincide."""
    return sorted(
        {
            (
                rng.choice("pq"),
                rng.randrange(0, 900, rng.choice([5, 50])),
                rng.choice(list(GROUPS)),
                rng.choices(["in", "out", "denied"], [6, 2, 1])[0],
            )
            for _ in range(rng.randint(10, 90))
        },
        key=lambda swipe: (swipe[1], swipe),
    )


def batches(rng, log):
    rows = log + rng.sample(log, len(log) // 5)
    lateness = rng.choice([0, 60, 10_000])
    rows.sort(key=lambda row: row[1] + lateness * rng.random())
    while rows:
        size = rng.randint(1, 12)
        yield rows[:size]
        del rows[:size]


def deliver(site, batch):
    rows = [
        (n, badge, instant(time), None, None, "denied", f"Door {zone}/in")
        if what == "denied"
        else (n, badge, instant(time), None, None, None, f"door {zone}/{what}")
        for n, (badge, time, zone, what) in enumerate(batch)
    ]
    names = ["row", "track", "time", "class", "zone", "type", "reader"]
    with site.writing() as write:
        delivery = Delivery("doors", pl.DataFrame(rows, schema=names, orient="row"))
        assert not take_events(write, [delivery], history=False)[0].rejected


def expected(log):
    """Each badge in each zone, second by second."""
    happened, visits = set(log), []
    for badge in "pq":
        for zone, group in GROUPS.items():
            others = [
                other for other in GROUPS if group and other != zone and GROUPS[other] == group
            ]
            since = None
            for time in range(1200):
                enters, exits = ((badge, time, zone, what) in happened for what in ("in", "out"))
                moves_on = any((badge, time, other, "in") in happened for other in others)
                if since is not None:
                    seen_leaving = exits or moves_on
                    if seen_leaving or enters or time == since + MAX_STAY[zone]:
                        visits.append((zone, since, time, (badge,), seen_leaving))
                        since, exits = None, False
                if enters and exits:
                    visits.append((zone, time, time, (badge,), True))
                elif enters:
                    since = time
    return sorted(visits)


def outline(findings):
    return sorted((each.rule, seconds(each.time), each.track) for each in findings)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_delivery_and_a_rebuild_give_the_same_visits_and_alerts(writer, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rebuild, "EVENTS_A_STEP", rng.choice([3, 1000]))
    site, log = new_site(writer, GROUPS, RULES), swipes(rng)
    for batch in batches(rng, log):
        deliver(site, batch)
        if rng.random() < 0.2:
            site.wait(rng.choice([10, 300]))
    site.wait(3600)
    assert site.visits() == expected(log)
    assert outline(site.standing()) == outline(site.backtest())
    site.rebuild()
    assert site.visits() == expected(log)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_zones_that_are_grouped_anew_get_their_visits_beside_ingestion(writer, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rebuild, "EVENTS_A_STEP", 4)
    site = new_site(writer, {zone: rng.choice(["east", "west", None]) for zone in GROUPS})
    log = swipes(rng)
    coming = batches(rng, log)

    def more():
        if batch := next(coming, None):
            deliver(site, batch)
        return batch

    for _ in range(rng.randint(1, 8)):
        more()
    site.configure(zones(GROUPS)).rebuild(between_steps=more)
    while more():
        pass
    site.wait(3600)
    assert site.visits() == expected(log)
