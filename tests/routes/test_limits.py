"""Fixed limits on the four metrics."""

import pytest

from tests.api import SQUARE, badged, event, seconds, stay

HOUR = 3600
FIXED, SLIDING = {"width": 600}, {"width": 600, "shift": 60}


def limit(site, metric, value, window=FIXED):
    site.zone()
    site.rule("limit", "limit", metric=metric, limit=value, window=window)


def touches(*times):
    return [event(f"at-{time}", time, "touch") for time in times]


def opened(site):
    return [seconds(record["time"]) for record in site.feed() if record["action"] == "opened"]


@pytest.mark.parametrize("window", [FIXED, SLIDING])
def test_visits_fire_with_the_one_that_passes_the_limit(site, window):
    limit(site, "visits", 2, window)
    site.one_by_one(touches(10, 20))
    assert site.feed() == []
    site.one_by_one(touches(30, 40, 50))
    [alert] = site.alerts()
    assert (seconds(alert["time"]), alert["value"], alert["threshold"]) == (30, 3, 2)
    assert alert["tracks"] == ["at-10", "at-20", "at-30"]


@pytest.mark.parametrize(("window", "times"), [(FIXED, []), (SLIDING, [610])])
def test_only_a_sliding_window_sees_a_burst_across_a_boundary(site, window, times):
    limit(site, "visits", 2, window)
    site.one_by_one(touches(580, 590, 610))
    assert opened(site) == times


def test_an_unbroken_run_of_windows_is_one_alert_and_a_quiet_window_ends_it(site):
    limit(site, "visits", 1)
    site.one_by_one(touches(0, 10, 600, 610, 1200, 1210, 2400, 2410))
    assert opened(site) == [10, 2410]


@pytest.mark.parametrize("window", [FIXED, SLIDING])
def test_a_stay_fires_before_it_ends_and_one_loiterer_hides_no_other(site, window):
    site.zone(polygon=SQUARE)
    site.rule("limit", "limit", metric="max_duration", limit=15, window=window)
    site.post(stay("A", 0, 15))
    site.post(stay("B", 100, 60)[:17] + stay("C", 100, 60)[:17])
    assert site.raised() == [(116, "B"), (116, "C")]


@pytest.mark.parametrize("window", [FIXED, SLIDING])
def test_occupation_counts_two_people_at_once_as_one(site, window):
    limit(site, "occupation", 0.5, window)
    site.post(badged("A", 0, 200) + badged("B", 0, 200))
    assert site.feed() == []
    site.post(badged("C", 300, 200))
    assert opened(site) == [400]


@pytest.mark.parametrize(("window", "end"), [(FIXED, 600), (SLIDING, 60)])
def test_mean_duration_waits_for_its_window_to_end(site, window, end):
    limit(site, "mean_duration", 20, window)
    site.post(badged("A", 0, 30))
    assert site.feed() == []
    site.post(touches(HOUR))
    [alert] = site.alerts()
    assert (seconds(alert["time"]), alert["value"]) == (end, 30)


def test_a_mean_that_falls_again_is_never_raised(site):
    limit(site, "mean_duration", 20)
    site.one_by_one(badged("A", 0, 30) + badged("B", 100, 2) + touches(HOUR))
    assert site.feed() == []


def test_mean_duration_waits_for_a_visit_that_outlasts_its_window(site):
    limit(site, "mean_duration", 20)
    site.one_by_one([*badged("A", 0, 30), event("B", 590, "enter"), *touches(700)])
    assert site.feed() == []
    site.post([event("B", 710, "exit")])
    assert [(seconds(each["time"]), each["value"]) for each in site.alerts()] == [(710, 75)]


def test_a_backtest_finds_what_was_raised_live_and_what_history_kept_quiet(room):
    room.post(badged("past", 0, 20), history=True)
    room.post(badged("live", HOUR, 20))
    [record] = room.feed()
    past, live = room.backtest(0, 0)
    assert (past["track"], live.keys()) == ("past", record.keys())
    same = ("action", "site", "source", "zone", "rule", "time", "value", "threshold", "message")
    assert [live[field] for field in same] == [record[field] for field in same]
    assert (room.backtest(1, 2), room.feed()) == ([], [record])


def test_a_backtest_takes_local_dates(site):
    site.put(timezone="Pacific/Honolulu")
    limit(site, "max_duration", 15)
    site.post(badged("at-23-00", 0, 20), history=True)
    assert (len(site.backtest(-1, -1)), site.backtest(0, 0)) == (1, [])
