"""Reading visits and metrics: by time, by page and by class."""

from tests.api import DAY, SQUARE, at, badged, event, ok, seconds, stay

STAFF = {"class": "staff"}


def test_visits_page_in_order_of_start_even_when_they_start_together(room):
    room.zone("other")
    stays = [
        (track, start, 5, zone) for start in (0, 60) for track in "AB" for zone in ("z", "other")
    ]
    room.post([row for each in stays for row in badged(*each)])
    visits = room.visits(limit=3)
    assert visits == room.visits()
    assert [seconds(visit["start"]) for visit in visits] == [0] * 4 + [60] * 4
    assert room.spans(zone="z", **{"from": at(0), "to": at(60)}) == [(0, 5)] * 2


def test_an_unescaped_plus_in_a_time_is_understood(room, http):
    room.post(badged("A", 0, 5) + badged("A", 60, 5))
    assert len(ok(http.get(f"{room.path}/visits?from=2026-03-02T10:00:30+01:00"))["items"]) == 1


def test_an_open_visit_has_no_end(room):
    room.post([event("A", 0, "enter")])
    assert room.spans() == [(0, None)]


def test_metrics_page_without_skipping_or_repeating_a_window(room):
    room.post(badged("A", 100, 5))
    sliding = {"width": 1800, "shift": 300}
    windows = room.metrics("visits", 0, DAY, limit=50, **sliding)
    assert windows == room.metrics("visits", 0, DAY, **sliding)
    assert [window["value"] for window in windows] == [1] * 6 + [0] * 282


def test_metrics_cover_the_last_day_unless_told_otherwise(room):
    assert len(room.items("/zones/z/metrics", metric="visits")) in (24, 25)
    since_1970 = {"metric": "visits", "from": "1970-01-01T00:00:00Z", "limit": 1}
    [first] = ok(room.request("GET", "/zones/z/metrics", **since_1970))["items"]
    assert first["start"] == since_1970["from"]


def test_slots_follow_the_sites_clock(site):
    site.put(timezone="Asia/Kathmandu").zone()
    site.post(badged("A", 0, 5))
    [window] = site.metrics("visits", 0, 1)
    assert (window["slot"], window["start"], window["value"]) == (15, "2026-03-02T08:15:00Z", 1)


def test_a_class_comes_from_the_position_first_and_then_from_the_roster(site):
    site.zone(polygon=SQUARE)
    ok(site.request("PUT", "/roster", {"classes": {"A": "staff", "B": "staff"}}))
    site.post(stay("A", 0, 10) + stay("B", 100, 20, **{"class": "car"}) + stay("C", 200, 30))
    assert [visit["class"] for visit in site.visits()] == ["staff", "car", None]
    assert site.spans(**STAFF) == [(0, 10)]
    metrics = ("visits", "max_duration", "mean_duration", "occupation")
    assert [site.values(m, 0, 1, **STAFF) for m in metrics] == [[1], [10], [10], [10 / 3600]]


def test_a_roster_reaches_past_visits_and_leaves_them_when_deleted(site):
    site.zone(polygon=SQUARE)
    site.post(stay("A", 0, 10))
    site.post(badged("A", 100, 10))
    site.settle(ok(site.request("PUT", "/roster", {"classes": {"A": "staff"}})))
    assert ok(site.request("GET", "/roster"))["classes"] == {"A": "staff"}
    assert site.values("visits", 0, 1, **STAFF) == [2]

    ok(site.request("DELETE", "/roster"))
    site.result(site.items("/rebuilds")[0]["id"])
    assert site.values("visits", 0, 1, **STAFF) == [0]


def test_a_rule_for_a_class_watches_only_that_class(site):
    site.zone(polygon=SQUARE)
    ok(site.request("PUT", "/roster", {"classes": {"A": "staff"}}))
    site.rule("limit", "limit", metric="max_duration", limit=15, **STAFF)
    site.post(stay("A", 0, 20) + stay("B", 100, 20) + stay("C", 200, 20, **STAFF))
    assert site.raised() == [(16, "A"), (216, "C")]
