"""Late, repeated and oddly dated events, and clocks that change."""

from datetime import UTC, datetime, timedelta

from tests.api import DAY, IN, ORIGIN, OUT, SQUARE, badged, ok, samples, seconds, stay
from tests.running import eventually


def since_origin(*utc):
    return (datetime(*utc, tzinfo=UTC) - ORIGIN).total_seconds()


def test_newest_first_gives_one_visit_and_one_alert(site):
    rows = samples("P", OUT, 0, 9) + samples("P", IN, 10, 29) + samples("P", OUT, 30, 40)
    site.usual().one_by_one(reversed(rows))
    assert site.spans() == [(10, 30)]
    assert site.raised() == [(26, "P")]
    assert len({record["alert_id"] for record in site.feed()}) == 1


def test_late_data_that_disproves_an_alert_withdraws_it(site):
    site.usual().post(samples("P", IN, 0) + samples("P", IN, 20) + samples("P", OUT, 21, 25))
    assert site.raised() == [(20, "P")]
    site.post(samples("P", OUT, 1, 19))
    assert site.spans() == [(0, 1), (20, 21)]
    assert [record["action"] for record in site.feed()] == ["opened", "withdrawn"]


def test_repeats_are_counted_and_change_nothing_even_across_a_restart(site, tarry):
    rows = samples("P", IN, 0, 20)
    assert site.usual().post(rows) == {"accepted": 21, "duplicates": 0, "rejected": []}
    assert site.post(rows) == {"accepted": 0, "duplicates": 21, "rejected": []}
    restarted = tarry.serve("ingestion", "restarted")
    again = ok(site.http.post(f"{restarted}{site.path}/positions", json=rows))
    assert again == {"accepted": 0, "duplicates": 21, "rejected": []}
    assert (len(site.visits()), len(site.feed())) == (1, 1)


def test_another_position_at_a_known_time_is_a_conflict(site):
    site.usual().post(samples("P", IN, 0, 1))
    receipt = site.post(samples("P", OUT, 1, 2) + samples("P", IN, 2))
    assert (receipt["accepted"], [each["row"] for each in receipt["rejected"]]) == (1, [0, 2])
    assert "conflict" in receipt["rejected"][0]["reason"]


def test_a_sample_from_the_future_is_rejected_and_harms_nothing(site):
    future = samples("P", IN, 0)[0] | {"time": (datetime.now(UTC) + timedelta(1826)).isoformat()}
    receipt = site.usual().post([*samples("P", IN, 0, 1), future, *samples("P", IN, 2, 3)])
    [rejection] = receipt["rejected"]
    assert (receipt["accepted"], rejection["row"]) == (4, 2)
    assert "ahead of the server's clock" in rejection["reason"]
    site.one_by_one(stay("P", 4, 16))
    assert (site.spans(), site.raised()) == ([(0, 20)], [(16, "P")])
    assert site.values("visits", 0, 3600) == [1]


def test_a_source_that_runs_behind_is_not_hurried_by_another(site):
    site.usual()
    for t, row in enumerate(stay("B", 0, 12)):
        site.post(samples("A", OUT, 300 + t), source="a")
        site.post([row], source="b")
        assert t >= 12 or site.spans() == [(0, None)]
    assert site.spans() == [(0, 12)]


def test_eight_o_clock_is_the_same_slot_after_the_clocks_change(site):
    site.put(timezone="Europe/Paris").zone()
    site.rule("arrivals", "baseline", metric="visits", window={"width": 3600}, method="mean_sigma")

    def arrivals(time):
        return [each for n in range(20) for each in badged(f"p{n}", time + n, 5)]

    for date in range(20, 29):
        site.post(arrivals(since_origin(2026, 3, date, 7)), history=True)
    site.train(18, 26)
    site.post(arrivals(since_origin(2026, 3, 30, 6)))
    assert site.feed() == []

    site.post(arrivals(since_origin(2026, 3, 31, 7)))
    assert "arrivals" in {alert["rule"] for alert in site.alerts()}


def test_a_visit_across_the_repeated_hour_lasts_its_elapsed_time(site):
    start = since_origin(2026, 10, 25, 0, 50)
    site.put(timezone="Europe/Paris").zone(polygon=SQUARE)
    site.post(stay("P", start, 1200))
    assert [visit["duration"] for visit in site.visits()] == [1200]
    midnight = since_origin(2026, 10, 24, 22)
    windows = site.metrics("occupation", midnight, midnight + DAY + 3600)
    assert [window["slot"] for window in windows] == [1, 2, 3, *range(3, 25)]
    assert [window["value"] for window in windows if window["slot"] == 3] == [1 / 6, 1 / 6]


def test_the_skipped_hour_has_no_window(site):
    site.put(timezone="Europe/Paris").zone()
    midnight = since_origin(2026, 3, 28, 23)
    windows = site.metrics("visits", midnight, midnight + DAY - 3600)
    assert [window["slot"] for window in windows] == [1, 2, *range(4, 25)]


def test_windows_follow_a_clock_that_is_half_an_hour_off(site):
    time = since_origin(2026, 1, 16, 7, 36)
    site.put(timezone="Australia/Adelaide").zone(polygon=SQUARE)
    site.post(stay("P", time, 5))
    [window] = [each for each in site.metrics("visits", time - DAY, time + DAY) if each["value"]]
    assert (window["slot"], window["start"]) == (19, "2026-01-16T07:30:00Z")
    assert seconds(window["end"]) - seconds(window["start"]) == 3600


def test_a_zone_drawn_later_gets_the_past_but_raises_only_the_present(site):
    site.post(stay("A", 0, 41) + samples("B", IN, 50, 100))
    site.usual()
    assert site.spans() == [(0, 41), (50, None)]
    assert site.feed() == []
    site.post(samples("B", IN, 101))
    assert [alert["track"] for alert in site.feed()] == ["B"]


def test_history_never_raises_an_alert_but_a_back_test_sees_it(site):
    site.usual().source("default", track_timeout=1)
    site.post(samples("P", IN, 0, 20), history=True)
    eventually(lambda: site.spans() == [(0, 20)])
    site.post(samples("P", IN, 0, 20) + stay("Q", 30, 5))
    site.run("rebuilds")
    assert site.feed() == []
    assert [(alert["track"], seconds(alert["time"])) for alert in site.backtest(0, 0)] == [
        ("P", 16)
    ]


def test_a_visit_that_is_days_late_is_counted_and_raised(site):
    site.zone(polygon=SQUARE)
    site.rule("busy", "limit", metric="visits", limit=1)
    for track, start in (("A", 0), ("B", 5 * DAY), ("C", 6 * DAY), ("late", 100)):
        site.post(stay(track, start, 5))
    assert site.values("visits", 0, 3600) == [2]
    assert site.raised() == [(100, None)]
