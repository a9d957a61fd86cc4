"""Erasing one id, and a whole site."""

from uuid import uuid4

import pytest

from tarry.projection import erasure
from tarry.store import deletions, purging, tracks
from tests.api import IN, SQUARE, Site, badged, bearer, event, ok, refused, samples, stay
from tests.privacy.traces import compress, erase, holding, run_job
from tests.projection.offline import OfflineSite, strip
from tests.projection.test_storage import LIMIT, path, sql

ERASED = "[erased]"
LATER = "2036-01-01T00:00:00Z"


@pytest.fixture
def who():
    return uuid4().hex


def alone(name):
    return f"(?<![0-9a-z]){name}(?![0-9a-z])"


def of_others(rows, name):
    return [row for row in rows if not {name, ERASED} & {*row["tracks"]}]


def test_an_erased_track_is_nowhere_and_all_else_is_as_it_was(tarry, site, who):
    longer, wider = f"{who}0", f"x{who}"
    site.usual().rule("crowd", "head_count", limit=1)
    for class_ in ("visitor", "guard"):
        site.settle(ok(site.request("PUT", "/roster", {"classes": {who: class_, longer: "cook"}})))
    site.post(stay(who, 0, 20) + stay(longer, 5, 20) + stay(wider, 100, 20) + stay(who, 200, 30))
    site.post(stay("last", 400, 1))
    own = next(alert for alert in site.alerts() if alert["track"] == who)
    closing = {"verdict": True, "comment": f"Spoke to {who}, not {longer}."}
    ok(site.http.post(f"/v1/alerts/{own['alert_id']}/close", json=closing))
    ok(site.request("POST", "/silences", {"until": LATER, "track": who, "comment": f"{who} is ok"}))
    site.backtest(0, 0)
    compress(tarry.sql)
    visits, alerts, feed = site.visits(), site.items("/alerts"), site.feed()
    assert holding(tarry, alone(who)) == {
        *("tracks.name", "visits.legs", "sites.roster", "changes.settings", "episodes.body"),
        *("alerts.finding", "alerts.comment", "feed.body", "jobs.result"),
        *("silences.track", "silences.comment"),
    }

    found = erase(site, source="default", track=who)

    assert found == {"positions": 60, "signals": 0, "zone_events": 0, "visits": 2, "alerts": 4}
    assert holding(tarry, alone(who)) == set()
    assert site.visits() == of_others(visits, who)
    assert site.values("visits", 0, 3600, width=3600, shift=3600) == [3]
    assert ok(site.request("GET", "/roster"))["classes"] == {longer: "cook"}
    untouched = [alert for alert in of_others(alerts, who) if alert["rule"] != ":silence"]
    assert len(untouched) == 2
    assert all(alert in site.items("/alerts") for alert in untouched)

    old, new = site.feed()[: len(feed)], site.feed()[len(feed) :]
    assert [record["id"] for record in old] == [record["id"] for record in feed]
    assert {(record["action"], record["comment"][-27:]) for record in new} == {
        ("updated", "Redacted: an id was erased.")
    }
    [closed] = [record for record in new if record["alert_id"] == own["alert_id"]]
    assert (closed["status"], closed["track"]) == ("closed", ERASED)
    assert closed["comment"].startswith(f"Spoke to {ERASED}, not {longer}.")
    assert [ERASED, longer] in [record["tracks"] for record in new]

    site.run("rebuilds")
    assert (site.visits(), site.feed()) == (of_others(visits, who), old + new)


def test_an_id_is_erased_only_in_its_own_source_and_site(site, http):
    other = Site(http, f"{site.name}-2").put().usual()
    other.post(stay("7", 0, 20))
    site.usual().rule("crowd", "head_count", limit=1)
    site.settle(ok(site.request("PUT", "/roster", {"classes": {"7": "guard"}})))
    site.post(stay("7", 0, 20), source="north")
    site.post(stay("7", 100, 20) + stay("8", 105, 5), source="south")
    site.post(badged("7", 300, 20), source="north")
    before = site.alerts()

    assert erase(site, source="north", track="7")["alerts"] == 1

    assert site.spans() == [(100, 120), (105, 110), (300, 320)]
    assert [alert["track"] for alert in site.alerts() if alert not in before] == [ERASED]
    assert ok(site.request("GET", "/roster"))["classes"] == {"7": "guard"}
    assert other.raised() == [(16, "7")]


def test_a_badge_goes_from_deleted_zones_and_withdrawn_alerts_too(tarry, site, who):
    site.usual().zone("gone")
    site.post([*badged(who, 0, 100), *badged(who, 500, 5, "gone"), *badged("other", 600, 30)])
    site.post([event(who, 5, "exit")])
    ok(site.request("DELETE", "/zones/gone"))

    assert erase(site, badge=who)["zone_events"] == 5

    assert holding(tarry, who) == set()
    assert site.raised() == [(615, "other")]
    assert site.post(badged(who, 0, 5))["accepted"] == 2
    assert site.spans() == [(0, 5), (600, 630)]


def test_a_joined_visit_keeps_the_other_tracks_parts(tarry, site, who):
    site.usual().post(samples("a", IN, 0, 9) + samples(who, IN, 10, 19) + stay("c", 20, 10))
    assert [visit["tracks"] for visit in site.visits()] == [["a", who, "c"]]
    site.post(stay("last", 400, 1))

    erase(site, source="default", track=who)

    assert holding(tarry, who) == set()
    assert site.spans() == [(0, 9), (20, 30), (400, 401)]
    visits = site.visits()
    site.run("rebuilds")
    assert site.visits() == visits


def test_a_source_whose_only_track_is_erased_can_be_rebuilt_and_posted_to(site):
    site.zone(polygon=SQUARE)
    site.post(samples("a", IN, 0, 9))
    erase(site, source="default", track="a")
    site.run("rebuilds")
    site.post(stay("a", 10, 5))
    assert site.spans() == [(10, 15)]


def test_who_erased_is_on_record_and_whom_is_not(tarry, site, http, who):
    site.settle(ok(site.request("PUT", "/roster", {"classes": {who: "guard"}})))
    erase(site, badge=who)
    [listed] = site.items("/erasures")
    [change] = [each for each in site.items("/changes") if each["kind"] == "erasure"]
    assert (change["name"], change["actor"]) == (listed["id"], listed["actor"])
    assert (listed["status"], holding(tarry, who)) == ("succeeded", set())
    assert "stays on record" in refused(http.delete(f"/v1/jobs/{listed['id']}"), 409)


def test_an_erasure_needs_an_admin_and_one_clear_subject(site, http):
    for body in ({}, {"track": "a"}, {"source": "s", "badge": "a"}, {"badge": ERASED}):
        refused(site.request("POST", "/erasures", body), 422)
    unknown = site.request("POST", "/erasures", {"source": "s", "track": "a"})
    assert "no source" in refused(unknown, 422)
    key = ok(http.post("/v1/keys", json={"name": site.name, "scopes": ["read", "triage"]}))["key"]
    refused(http.post(f"{site.path}/erasures", json={"badge": "a"}, headers=bearer(key)), 403)


@pytest.fixture
def busy(writer, who, monkeypatch):
    """A track with four long visits, which another was renamed to, and steps that are tiny."""
    monkeypatch.setattr(purging, "ROWS_A_STEP", 3)
    monkeypatch.setattr(erasure, "ALERTS_A_STEP", 1)
    monkeypatch.setattr(deletions, "RECORDS_A_STEP", 1)
    site = OfflineSite(writer).configure({"z": strip(0, 10)}, LIMIT)
    site.positions(path("before", range(5), 5))
    site.signals([("camera", [("before", 4, ("rename", who)), (who, 420, ("end",))])])
    site.positions(path(who, [n * 100 + t for n in range(1, 5) for t in (0, 10, 20)], 5))
    site.events([("door", [("badge", time, "z", "touch") for time in range(500, 505)])])
    site.wait(60)
    compress(lambda statement: sql(writer, statement))
    return site


def test_an_erasure_that_dies_and_is_overtaken_by_new_rows_still_leaves_nothing(busy, writer, who):
    with busy.writing() as write:
        [(_, number, _)] = tracks.number(write.db, [(write.memory.sources["camera"].id, who)])
        assert not erasure.Erasure(write.db, write.site, number, "test").step(write)
    busy.positions(path(who, [600, 620], 5))

    job = run_job(busy, "erasure", {"number": number, "actor": "test"})

    assert (job.result["positions"], job.result["visits"]) == (14, 5)
    assert [finding.track for finding in busy.standing()] == [ERASED] * 5
    assert [visit[3] for visit in busy.visits()] == [("before",), *[("badge",)] * 5]
    for table, column in (("visits", "legs"), ("signals", "successor"), ("feed", "body::text")):
        assert sql(writer, f"SELECT 1 FROM {table} WHERE {column} ~ %s", who) == []


def test_a_deleted_site_is_removed_in_steps_and_its_neighbour_is_not(busy, writer):
    tables = ("positions", "signals", "zone_events", "visits", "tracks", "alerts", "episodes")

    def counts():
        return [sql(writer, f"SELECT count(*) FROM {table}")[0][0] for table in tables]

    OfflineSite(writer).configure({"z": strip(0, 10)}, LIMIT).positions(path("a", [0, 20], 5))
    before = counts()
    with busy.writing() as write:
        deletions.begin(write.db, write.site, "test")
        write.reconfigure(refit=False)

    def step():
        with writer.engine.begin() as db:
            return deletions.step(db)

    assert len(list(iter(step, False))) > 10
    assert [old - new for old, new in zip(before, counts(), strict=True)] == [17, 2, 5, 10, 3, 4, 4]


def test_a_deleted_site_names_nobody(tarry, site, who):
    site.usual().settle(ok(site.request("PUT", "/roster", {"classes": {who: "guard"}})))
    site.post(stay(who, 0, 20))
    site.post(badged(who, 0, 20))
    ok(site.request("POST", "/silences", {"until": LATER, "track": who, "comment": who}))
    ids = [record["id"] for record in site.feed()]
    ok(site.request("DELETE"))
    assert holding(tarry, who) == set()
    assert [record["id"] for record in site.feed()] == ids
