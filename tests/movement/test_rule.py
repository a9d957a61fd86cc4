"""A movement rule through the API, with a worker that trains it."""

import subprocess
import sys
from datetime import datetime, timedelta
from uuid import uuid4

import numpy as np
import pytest

from tarry.domain.times import DAY, HOUR, MINUTE, SECOND, from_datetime, to_datetime
from tarry.projection.writer import Writer
from tarry.store.database import connect
from tarry_training import nightly
from tests.api import Site, bearer, ok, refused
from tests.movement.scenes import MONDAY, NOON, days, track
from tests.running import TARRY, eventually

WALK = [(0, 0, 2), (30, 40, 2)]
RUN = [(0, 0, 2), (10, 40, 2)]
ACROSS = [(0, 5, 5), (25, 35, 5)]
QUICK = {"kind": "movement", "autoencoder": False}


def date(offset):
    return str(to_datetime(MONDAY).date() + timedelta(days=offset))


def iso(time):
    return to_datetime(time).isoformat()


def instant(text):
    return from_datetime(datetime.fromisoformat(text))


def rows(*tracks, name=None, scale=1):
    return [
        {"track": name or f"p{each.time[0]}", "time": iso(time), "x": x * scale, "y": y * scale}
        for each in tracks
        for time, x, y in zip(each.time.tolist(), each.x.tolist(), each.y.tolist(), strict=True)
    ]


def teach(site, count=4, people=60, scale=1, **query):
    for offset in range(count):
        site.post(rows(*days(offset, 1, people), scale=scale), history=True, **query)


def training(site, first=0, last=6, **more):
    body = {"from": date(first), "to": date(last), **more}
    return site.job(ok(site.request("POST", "/trainings", body))["id"])


def windows(site, start=MONDAY, end=MONDAY + 100 * DAY, **query):
    return site.items("/movement/windows", **{"from": iso(start), "to": iso(end)}, **query)


def state(site):
    found = ok(site.request("GET", "/rules/moves"))["state"]
    return (found["status"], found["days"], found["model"])


def raised(site, name):
    return [alert for alert in site.alerts() if alert["track"] == name]


def on_day(site, offset):
    return [a for a in site.alerts() if a["time"].startswith(date(offset))]


def noon(offset):
    return MONDAY + offset * DAY + 12 * HOUR


@pytest.fixture(scope="module")
def hall(http):
    """Trained with no setting. Each test has a day of its own in it."""
    site = Site(http, f"hall-{uuid4().hex[:8]}").put()
    ok(site.request("PUT", "/rules/moves", {"kind": "movement"}))
    teach(site, 7, 100)
    assert training(site)["result"]["trained"] == {"moves": {"model": 1, "days": 7}}
    return site


@pytest.fixture
def small(site):
    ok(site.request("PUT", "/rules/moves", QUICK))
    teach(site)
    return site


def test_a_runner_is_raised_while_running_as_one_alert_that_says_what_and_where(hall):
    running = rows(track(RUN, NOON), name="runner")
    sent = 0
    while not raised(hall, "runner"):
        hall.post([running[sent]])
        sent += 1
    assert sent < len(running) / 2
    assert instant(raised(hall, "runner")[0]["time"]) == instant(running[sent - 1]["time"])
    hall.post(running[sent:])
    (alert,) = raised(hall, "runner")
    assert (alert["rule"], alert["zone"], alert["reason"]) == ("moves", None, "running")
    assert "faster" in alert["message"]
    assert "({:.1f}, 2.0)".format(*alert["place"]) in alert["message"]
    closed = hall.http.post(f"/v1/alerts/{alert['alert_id']}/close", json={"verdict": False})
    assert ok(closed)["status"] == "closed"


def test_an_id_that_jumps_35_m_raises_nothing_and_the_jump_is_not_learned(small):
    def swapped(start):
        seconds = np.arange(0, 7, 0.2)
        knots = [(0, 0, 2), (3.8, 4.9, 2), (4, 39.9, 8), (7, 36, 8)]
        return track(knots, start, seconds=seconds)

    small.post(rows(*(swapped(noon(n % 4) + n * MINUTE) for n in range(40))), history=True)
    training(small)
    small.one_by_one(rows(swapped(NOON), name="swap"))
    small.post(rows(track(RUN, NOON + HOUR // 2), name="runner"))
    assert raised(small, "swap") == []
    assert [alert["reason"] for alert in raised(small, "runner")] == ["running"]
    assert (
        max(region["speed"] for region in ok(small.request("GET", "/movement/map"))["regions"]) < 2
    )


def test_a_run_of_strange_windows_is_one_alert_when_the_first_closes(hall):
    start = noon(15)
    for minute in range(0, 6, 2):
        hall.post(rows(*(track(ACROSS, start + minute * MINUTE + n * SECOND) for n in range(3))))
        assert len([alert for alert in on_day(hall, 15) if not alert["track"]]) == (minute > 0)
    hall.post(rows(track(WALK, start + 20 * MINUTE)))
    (alert,) = [alert for alert in on_day(hall, 15) if not alert["track"]]
    first = windows(hall, start, start + MINUTE)[0]
    assert (alert["time"], alert["value"]) == (first["end"], pytest.approx(first["score"]))
    (episode,) = ok(hall.http.get(f"/v1/alerts/{alert['alert_id']}"))["episodes"]
    assert instant(episode["end"]) == start + 6 * MINUTE

    def outline(alerts):
        return sorted((a["time"], a["track"] or "", a["reason"], a["severity"]) for a in alerts)

    replayed = hall.run("backtests", {"from": date(15), "to": date(15)})["alerts"]
    assert outline(replayed) == outline(on_day(hall, 15))


def test_a_window_closes_with_nothing_more_arriving(hall):
    hall.post(rows(track(ACROSS, noon(16) + 94 * SECOND)))
    eventually(lambda: [alert for alert in on_day(hall, 16) if not alert["track"]])


def test_a_silence_of_the_rule_keeps_its_alerts_off_the_feed(hall):
    body = {"until": "2100-01-01T00:00:00Z", "rule": "moves", "track": "jogger"}
    ok(hall.request("POST", "/silences", body))
    hall.post(rows(track(RUN, noon(17)), name="jogger"))
    assert raised(hall, "jogger") == []
    assert [alert["track"] for alert in hall.items("/alerts", status="silenced")] == ["jogger"]


def test_every_window_with_activity_has_a_score_whenever_its_positions_came(hall):
    before, after = noon(-30), noon(18)
    for start in (before, after):
        hall.post(rows(track(WALK, start), track(ACROSS, start + 10 * MINUTE)), history=True)
        usual, odd = windows(hall, start - HOUR, start + HOUR)
        assert (instant(usual["start"]), instant(usual["end"])) == (start, start + 2 * MINUTE)
        assert usual["score"] < usual["threshold"] < odd["score"]
    week = windows(hall, MONDAY, MONDAY + 7 * DAY)
    assert len(week) > 300
    assert windows(hall, MONDAY, MONDAY + 7 * DAY, limit=97) == week


def test_the_map_the_clusters_and_the_weights_can_be_seen(hall):
    regions = ok(hall.request("GET", "/movement/map"))["regions"]
    assert "transit" in {region["activity"] for region in regions}
    clusters = hall.items("/movement/clusters", limit=4)
    assert [cluster["cluster"] for cluster in clusters] == list(range(6))
    assert clusters[0]["tracks"]
    for picture in ("map", "weights"):
        answer = hall.request("GET", f"/movement/{picture}.png")
        assert (answer.headers["content-type"], answer.content[1:4]) == ("image/png", b"PNG")
    assert "0 to 5" in refused(hall.request("PUT", "/movement/clusters/6", {}), 404)


def test_readers_may_look_and_only_admins_name(hall, http):
    def key(scope):
        body = {"name": uuid4().hex, "scopes": [scope]}
        return bearer(ok(http.post("/v1/keys", json=body))["key"])

    reader, camera, path = key("read"), key("ingest"), f"{hall.path}/movement"
    for route in ("windows?limit=1", "map", "map.png", "weights.png", "clusters", "clusters/0"):
        assert http.get(f"{path}/{route}", headers=reader).is_success
        refused(http.get(f"{path}/{route}", headers=camera), 403)
    refused(http.put(f"{path}/clusters/0", json={}, headers=reader), 403)


def test_a_window_like_a_cluster_marked_abnormal_is_raised(small):
    training(small)
    waiting = [(0, 40, 8), (21, 12, 8), (61, 12, 8), (70, 0, 8)]
    small.post(rows(track(waiting, noon(14))), history=True)
    (window,) = windows(small, noon(14))
    assert (window["abnormal"], window["score"] < window["threshold"]) == (None, True)
    path, naming = (
        f"/movement/clusters/{window['cluster']}",
        {"name": "queue at the gate", "label": "abnormal"},
    )
    small.result(ok(small.request("PUT", path, naming))["id"])
    assert ok(small.request("GET", path)).items() >= naming.items()
    assert small.items("/rules/moves/models")[-1]["pinned"]

    small.post(rows(track(waiting, noon(15)), track(WALK, noon(15) + 10 * MINUTE)))
    (alert,) = small.alerts()
    assert (alert["reason"], alert["severity"]) == ("abnormal_cluster", "medium")
    assert "queue" in alert["message"]


@pytest.mark.slow
def test_a_rollback_gives_the_earlier_scores_also_of_what_came_since(small):
    assert state(small) == ("learning", 4, None)
    assert "still learning" in refused(small.request("GET", "/movement/windows"), 409)
    training(small, 0, 2)
    small.post(rows(track(ACROSS, noon(14))))
    first = windows(small)
    training(small, exclude=[date(0), date(1)])
    assert state(small) == ("active", 2, 2)
    assert windows(small) != first
    small.post(rows(track(ACROSS, noon(21))))
    ok(small.request("POST", "/rules/moves/models/1/activate"))
    *again, since = windows(small)
    assert again == first
    assert since["score"] == pytest.approx(first[-1]["score"])


@pytest.mark.slow
def test_training_is_seeded_and_reads_only_the_days_asked_for(small):
    training(small, 0, 3, exclude=[date(2)])
    first = windows(small, MONDAY, MONDAY + DAY)
    small.post(rows(*(track(RUN, noon(n) + m * MINUTE) for n in (2, 4) for m in range(9))))
    training(small, 0, 3, exclude=[date(2)])
    assert windows(small, MONDAY, MONDAY + DAY) == first


def test_a_training_with_nothing_to_learn_fails_with_the_cause_and_keeps_the_model(small):
    training(small)
    small.post(rows(track(WALK, noon(10))), history=True)
    standing = (track([(0, 5, 5), (20, 5, 5)], noon(11) + n * MINUTE) for n in range(30))
    small.post(rows(*standing), history=True)
    assert "Too little data" in training(small, 10, 10)["error"]
    assert "no extent" in training(small, 11, 11)["error"]
    assert state(small) == ("active", 4, 1)


@pytest.mark.slow
def test_it_trains_by_itself_after_a_week_and_again_when_its_settings_change(site, tarry):
    ok(site.request("PUT", "/rules/moves", QUICK))
    teach(site, 7, 20)
    engine = connect(tarry.database_url)
    nightly.plan(Writer(engine))
    engine.dispose()
    eventually(lambda: state(site) == ("active", 7, 1))
    ok(site.request("PUT", "/rules/moves", {**QUICK, "clusters": 3}))
    eventually(lambda: state(site) == ("active", 7, 2))
    assert len(site.items("/movement/clusters")) == 3


@pytest.mark.slow
def test_each_camera_in_pixels_has_its_own_model(site):
    ok(site.put(units="px").request("PUT", "/rules/moves", QUICK))
    teach(site, source="near", scale=30)
    teach(site, source="far", scale=10)
    site.post(rows(track(WALK, noon(0))), source="new", history=True)
    assert list(training(site)["result"]["skipped"]) == ["moves, source new"]
    for source in ("near", "far", "new"):
        site.post(rows(track(WALK), name="A", scale=30), source=source)
    assert {alert["source"] for alert in site.alerts()} == {"far"}
    assert [window["source"] for window in windows(site, NOON, limit=1)] == ["near", "far"]
    assert "source" in refused(site.request("GET", "/movement/map"), 422)
    assert ok(site.request("GET", "/movement/map", source="far"))["source"] == "far"


@pytest.mark.slow
def test_tarry_detect_takes_a_site_with_only_a_movement_rule(tmp_path):
    data = rows(*days(0, 4, 60)) + rows(track(RUN, noon(7)), name="runner")
    lines = ["track,time,x,y", *(",".join(map(str, row.values())) for row in data)]
    (tmp_path / "tracks.csv").write_text("\n".join(lines))
    (tmp_path / "site.yaml").write_text("rules: {moves: {kind: movement, autoencoder: no}}")
    command = [*TARRY, "detect", "tracks.csv", "--site", "site.yaml", "--train-until", date(3)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Track runner: A pedestrian is moving much faster" in done.stdout, done.stderr


def test_neither_the_services_nor_a_starting_worker_import_torch_or_scikit_learn():
    services = ("admin", "alerting", "ingestion", "metrics", "training")
    modules = [*(f"tarry_{name}.service" for name in services), "tarry_training.worker"]
    check = f"import sys, tarry_cli.main, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert {"torch", "sklearn"}.isdisjoint(loaded)
