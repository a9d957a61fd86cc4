"""Retention drops positions, and nothing that was derived from them."""

import random
from datetime import UTC, datetime

import pytest

from tarry.domain.times import DAY as DAY_US
from tarry.domain.times import to_datetime
from tarry.projection import rebuild
from tarry.projection import retention as keeping
from tarry.projection.writer import Writer
from tarry.store import jobs, purging, retention, timescale, tracks
from tarry.store.database import connect
from tarry.store.schema import migrate
from tarry_training.retention import plan
from tests.api import DAY, IN, ORIGIN, badged, ok, refused, samples, stay
from tests.privacy.traces import compress, run_job
from tests.projection.offline import OfflineSite, instant, strip
from tests.projection.test_storage import LIMIT, path, sql
from tests.running import scratch_database

CUT = 15 * 3600
"""The midnight after the tests' morning."""
ELSEWHERE = [[100, 100], [110, 100], [110, 110]]


def retain(site, **settings):
    """Keep just the days since `CUT`, and wait for the job."""
    days = (datetime.now(UTC).date() - ORIGIN.date()).days - 1
    site.put(retention_days=days, **settings)
    return site.result(site.items("/jobs", kind="retention")[0]["id"])


def positions_of(run, site):
    query = """SELECT count(*) FROM positions WHERE track_id >> 32 IN (
                   SELECT sources.id FROM sources JOIN sites ON sites.id = site_id
                   WHERE sites.name = %s)"""
    return run(query, site.name)[0][0]


@pytest.fixture
def aged(tarry, site):
    """A joined visit before the cut, one that straddles it, one after it, and a badge's."""
    site.usual().post(samples("a", IN, 0, 9) + stay("b", 10, 10))
    site.post(stay("over", CUT - 30, 60) + stay("new", CUT + 1000, 5))
    site.post(badged("p", 100, 10))
    compress(tarry.sql)
    site.before = (site.visits(), site.feed())
    assert retain(site) == {"positions_from": "2026-03-03T00:00:00Z"}
    return site


def test_old_positions_go_and_visits_metrics_and_alerts_stay(tarry, aged):
    assert positions_of(tarry.sql, aged) == 35 + 10
    assert (aged.visits(), aged.feed()) == aged.before
    assert aged.values("max_duration", 0, 3600, width=3600, shift=3600) == [20]
    places = """SELECT legs FROM visits WHERE legs ~ '\\[5.0,5.0\\]' AND zone_id IN (
                    SELECT zones.id FROM zones JOIN sites ON sites.id = site_id
                    WHERE sites.name = %s) AND until < '2026-03-03'"""
    assert tarry.sql(places, aged.name) == []
    assert [alert["time"][11:19] for alert in aged.backtest(0, 0)] == ["09:00:15", "23:59:45"]


def test_no_rebuild_loses_a_visit_even_once_retention_is_off(aged):
    aged.put()
    assert ok(aged.request("GET"))["retention_days"] is None
    aged.run("rebuilds")
    aged.source("default", track_timeout=10)
    aged.put(units="px").put(units="m")
    aged.zone(polygon=[[1, 1], [9, 1], [9, 9], [1, 9]])
    assert (aged.visits(), aged.feed()) == aged.before


@pytest.mark.parametrize(
    "shape", [{"polygon": ELSEWHERE}, {"line": {"start": [0, 0], "end": [0, 1]}}]
)
def test_a_new_shape_applies_from_the_cut_on(aged, shape):
    ok(aged.request("DELETE", "/rules/limit"))
    aged.zone(**shape)
    assert aged.spans() == [(0, 20), (100, 110), (CUT - 30, CUT)]


def test_the_roster_applies_to_visits_whose_positions_are_gone(aged):
    aged.settle(ok(aged.request("PUT", "/roster", {"classes": {"a": "guard", "over": "guard"}})))
    assert aged.spans(**{"class": "guard"}) == [(0, 20), (CUT - 30, CUT + 30)]


def test_repeats_and_late_rows_from_before_the_cut_are_rejected_for_good(aged):
    old = stay("b", 10, 10) + stay("late", 50, 20) + samples("over", (15, 5), CUT - 5)
    for _ in ("with retention", "without it"):
        assert "retention" in refused(aged.request("POST", "/positions", old), 422)
        receipt = aged.post(old + stay("new", CUT + 1000, 5))
        assert (receipt["duplicates"], len(receipt["rejected"])) == (10, len(old))
        aged.put()
    assert (aged.visits(), aged.feed()) == aged.before


def test_a_site_that_has_dropped_nothing_takes_history_once_retention_is_off(site):
    site.usual().put(retention_days=1)
    refused(site.request("POST", "/positions", stay("a", 0, 5)), 422)
    assert site.put().post(stay("a", 0, 5))["accepted"] == 10


def test_retention_is_a_whole_number_of_days(site):
    for days in (0, -1, 1.5, True, 10**6):
        assert "retention_days" in refused(site.request("PUT", "", {"retention_days": days}), 422)


def cut_at(site, time):
    with site.writing() as write:
        retention.note(write.db, write.site.id, cut=instant(time))
        write.reconfigure()


def wanderers(seed):
    """Tracks that dip in and out of the strip, pause, and hand over to new ids."""
    rng, rows = random.Random(seed), []
    for person in range(5):
        x, track = 5.0, 0
        for time in range(120):
            x = rng.choice([2, 5, 8, 15]) + person / 4 if rng.random() < 0.2 else x
            track += rng.random() < 0.04
            if rng.random() < 0.8:
                rows.append((f"{person}-{track}", time + person / 10, x))
    return [("camera", rows)]


@pytest.mark.parametrize("seed", range(6))
def test_wherever_the_cut_falls_rebuilds_give_the_same_visits(writer, seed, monkeypatch):
    monkeypatch.setattr(purging, "ROWS_A_STEP", 70)
    monkeypatch.setattr(rebuild, "POSITIONS_A_STEP", 40)
    site = OfflineSite(writer).configure({"z": strip(0, 10)}, LIMIT)
    site.positions(wanderers(seed))
    site.wait(60)
    before = (site.visits(), site.standing())
    cut_at(site, 30 + 11 * seed)
    site.rebuild()  # As after a sweep that died before it began.
    assert run_job(site, "retention").status == "succeeded"
    kept = sum(time >= 30 + 11 * seed for _, time, _ in wanderers(seed)[0][1])
    assert positions_of(lambda *asked: sql(writer, *asked), site) == kept
    site.rebuild()
    assert (site.visits(), site.standing()) == before
    with site.writing() as write:
        keeping.clear(write, write.site.zones["z"])
        write.reconfigure()
    site.rebuild()
    assert site.visits() == before[0]


def test_old_signals_go_too(writer):
    site = OfflineSite(writer).configure({"z": strip(0, 10)})
    site.positions(path("a", range(5), 5) + path("b", range(5, 9), 5) + path("c", [DAY], 5))
    site.signals([("camera", [("a", 4, ("rename", "b")), ("c", DAY, ("end",))])])
    cut_at(site, CUT)
    run_job(site, "retention")
    with site.writing() as write:
        ids = tracks.id_range(write.memory.sources["camera"].id)
    own = "SELECT kind FROM signals WHERE track_id BETWEEN %s AND %s"
    assert sql(writer, own, *ids) == [("end",)]
    assert [visit[3] for visit in site.visits()] == [("a", "b"), ("c",)]


def test_it_is_planned_once_and_waits_for_a_rebuild_that_needs_the_positions(writer):
    site = OfflineSite(writer).configure({"z": strip(0, 10)})
    site.positions(path("a", range(5), 5))
    site.configure({"new": strip(0, 6)})
    keep_a_day = (
        "UPDATE sites SET settings = '{\"retention_days\": 1}' WHERE name = %s RETURNING id"
    )
    [(site_id,)] = sql(writer, keep_a_day, site.name)
    site.configure()

    def planned():
        plan(writer)
        plan(writer)
        with writer.engine.begin() as db:
            return [job.status for job in jobs.page(db, site_id, "retention", None, None)]

    assert planned() == ["queued"]
    run_job(site, "rebuild")
    assert positions_of(lambda *asked: sql(writer, *asked), site) == 5
    assert planned() == ["queued", "succeeded"]
    run_job(site, "refit")
    assert positions_of(lambda *asked: sql(writer, *asked), site) == 0
    assert planned() == ["succeeded"] * 2
    assert [visit[0] for visit in site.visits()] == ["new", "z"]


def test_a_chunk_is_dropped_only_when_no_site_needs_it(server_url, quiet_database):
    with quiet_database.begin() as db:
        if not timescale.has_aggregate(db):
            pytest.skip("This server has no chunks to drop.")
    with scratch_database(server_url) as url:
        writer = Writer(connect(url))
        migrate(writer.engine)
        sites = [OfflineSite(writer), OfflineSite(writer)]
        for site in sites:
            site.positions(path("a", [0, 20 * DAY], 5))
        compress(lambda statement: sql(writer, statement))
        older = "SELECT show_chunks('positions', older_than => %s)"
        for site, chunks, left in zip(sites, (1, 0), (3, 2), strict=True):
            cut_at(site, 10 * DAY)
            assert run_job(site, "retention").status == "succeeded"
            assert len(sql(writer, older, to_datetime(instant(0) + 10 * DAY_US))) == chunks
            assert sql(writer, "SELECT count(*) FROM positions") == [(left,)]
        writer.engine.dispose()
