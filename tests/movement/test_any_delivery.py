"""The same positions give the same windows and movement alerts, however they are delivered."""

import os
import random
from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pytest

from tarry.domain import tails
from tarry.domain.backtest import backtest_movement
from tarry.domain.movement.descriptors import pack
from tarry.domain.scenes import WHOLE_SITE, Scene, Scenes
from tarry.domain.sites import SiteSettings
from tarry.domain.times import DAY, HOUR, MINUTE, SECOND
from tarry.projection.positions import take_positions
from tarry.projection.receipts import Delivery
from tarry.projection.scene_evidence import StoredScenes
from tarry.projection.writer import Writer
from tarry.store import models, sites, trails
from tests.movement.scenes import NOON, days, learn, passer_by, together, track
from tests.projection.offline import OfflineSite

SEEDS = range(int(os.environ.get("TARRY_TEST_SEEDS", "5")))
SOURCES = ("north", "south")
AFTERNOON = (NOON - HOUR, NOON + HOUR)
RUN = [(0, 0, 2), (10, 40, 2)]
ODD = [
    RUN,
    [(0, 40, 2), (30, 0, 2)],
    [(0, 5, 5), (25, 35, 5)],
    [(0, 0, 2), (10, 13, 2), (150, 13, 2)],
    [(0, 0, 2), (5, 20, 2), (15, 33, 2), (50, 33, 2), (53, 40, 2)],
]
_SCHEMA = {"track": pl.String, "time": pl.Int64, "x": pl.Float64, "y": pl.Float64}


@cache
def model():
    return learn(days(0, 7))


def rows_of(samples, name, source="north"):
    columns = (each.tolist() for each in (samples.time, samples.x, samples.y))
    return [(source, name, *row) for row in zip(*columns, strict=True)]


class Hall(OfflineSite):
    def __init__(self, writer, units="m"):
        super().__init__(writer)
        self.now = NOON + DAY
        with self.writing() as write:
            sites.put(write.db, write.site, SiteSettings(units=units), "test")
            write.reconfigure()
        self.configure(rules={"moves": {"kind": "movement"}}, sources={n: {} for n in SOURCES})
        self.activate()

    def activate(self):
        """As a training would, but always with the same weights."""
        with self.writing() as write:
            site, rule = write.site, write.site.rules["moves"]
            ids = {source.id: name for name, source in write.memory.sources.items()}
            ids = ids if site.settings.units == "px" else {WHOLE_SITE: None}
            body = Scenes({id_: Scene(id_, name, model()) for id_, name in ids.items()})
            fitted = ("moves", site.learns_as(rule), site.basis(rule), [date(2026, 1, 5)], body)
            models.add(write.db, site, [models.Fitted(*fitted)], "test")
            write.reconfigure(refit=False)

    def post(self, rows, writer=None, history=False):
        deliveries = [
            Delivery(
                source,
                pl.DataFrame([r[1:] for r in rows if r[0] == source], _SCHEMA, orient="row")
                .with_row_index("row")
                .with_columns(z=pl.lit(None, pl.Float64), **{"class": pl.lit(None, pl.String)}),
            )
            for source in dict.fromkeys(row[0] for row in rows)
        ]
        with self.writing(writer) as write:
            take_positions(write, deliveries, history)

    def each_scene(self, look):
        with self.writing() as write:
            log = StoredScenes(write.db, write.site, write.memory.sources_by_id)
            detector = write.site.movement["moves"]
            return {each.source: look(detector, each, log) for each in detector.scenes.values()}

    def sums(self):
        return self.each_scene(lambda _, scene, log: log.sums("moves", scene, AFTERNOON))

    def backtest(self):
        def scan(detector, scene, log):
            parts = log.active_parts(scene, AFTERNOON)
            scanned = [each for part in parts for each in detector.scan(scene, part, log)]
            return backtest_movement(scanned, AFTERNOON)

        return [finding for found in self.each_scene(scan).values() for finding in found]

    def actions(self):
        return [record.action for record in self.feed() if record.alert.finding.track]


def people(rng):
    """Each one's source and samples, some of which are missing."""
    numbers = np.random.default_rng(rng.randrange(1000))
    starts = [NOON + rng.randrange(6 * MINUTE) for _ in range(rng.randint(4, 9))]
    walks = [
        passer_by(start, numbers)
        if rng.random() < 0.4
        else track(rng.choice(ODD), start, hz=rng.choice([1, 2, 3]))
        for start in starts
    ]
    return [
        (rng.choice(SOURCES), walk.take(np.flatnonzero(numbers.random(walk.size) > 0.05)))
        for walk in walks
    ]


def batches(rng, scene):
    rows = [row for n, (source, walk) in enumerate(scene) for row in rows_of(walk, f"t{n}", source)]
    rows += rng.sample(rows, len(rows) // 10)
    lateness, share = rng.choice([0, 3, 40, 1000]) * SECOND, rng.choice([0.05, 0.3, 1])
    rows.sort(key=lambda row: row[2] + lateness * rng.random() * (rng.random() < share))
    if rng.random() < 0.1:
        rows.reverse()
    largest = rng.choice([20, 60, 300])
    while rows:
        size = rng.randint(1, largest)
        yield rows[:size]
        del rows[:size]


def expected_sums(scene, source):
    walks = [walk for own, walk in scene if source in (None, own)]
    windows = model().observe(together(*walks)).windows if walks else ()
    return {start: pack(total) for start, total in windows}


def outline(findings):
    return sorted(
        (f.time, f.track or "", f.source or "", round(f.value, 6), f.reason, f.severity)
        for f in findings
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_any_delivery_gives_the_models_own_sums_and_a_back_tests_alerts(writer, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(trails, "CHUNK", rng.choice([7, 50, 10_000]))
    monkeypatch.setattr(tails, "_FEW_ROWS", rng.choice([1, 5000]))
    scene, site = people(rng), Hall(writer, units="px" if seed % 3 == 2 else "m")
    copies = [writer, Writer(writer.engine)][: rng.randint(1, 2)]
    for batch in batches(rng, scene):
        site.post(batch, Writer(writer.engine) if rng.random() < 0.03 else rng.choice(copies))
        if rng.random() < 0.1:
            site.wait(rng.choice([1, 10, 200]))
        if rng.random() < 0.04:
            site.configure()
    site.wait(3600)

    for source, sums in site.sums().items():
        assert sums == expected_sums(scene, source)
    assert outline(site.standing()) == outline(site.backtest())
    opened = [record.alert.id for record in site.feed() if record.action == "opened"]
    assert len(opened) == len(set(opened))


def test_history_raises_nothing_then_or_later_but_a_back_test_sees_it(writer):
    site = Hall(writer)
    site.post(rows_of(track(ODD[2]), "A"), history=True)
    site.post(rows_of(track([(0, 0, 2), (30, 40, 2)], NOON + 2 * MINUTE), "B"))
    site.wait(3600)
    assert site.feed() == []
    assert {finding.track for finding in site.backtest()} == {"A", None}


def test_late_positions_that_show_an_id_swap_withdraw_the_alert(writer):
    site = Hall(writer)
    fast = rows_of(track(RUN, seconds=[0, 2, 4, 6, 8]), "A")
    site.post(fast)
    assert site.actions() == ["opened"]
    site.post([(*row[:2], row[2] + SECOND, row[3] + 30, 8) for row in fast])
    assert site.actions() == ["opened", "withdrawn"]


def test_a_new_model_or_a_rebuild_sends_nothing_twice(writer):
    site, rows = Hall(writer), rows_of(track(ODD[2]), "A")
    site.post(rows[:80])
    site.activate()
    site.post(rows[80:])
    site.activate()
    site.wait(3600)
    before = site.feed()
    assert [r.alert.finding.track for r in before if r.action == "opened"] == ["A", None]
    site.activate()
    site.rebuild()
    site.post([("north", "A", NOON + 12 * SECOND + 1, 19.4, 5), *rows])
    site.wait(3600)
    assert site.feed() == before
