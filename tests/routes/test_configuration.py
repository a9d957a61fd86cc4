"""Whatever can be created can be listed, read and deleted, and each change is logged."""

import pytest

from tests.api import IN, SQUARE, Site, badged, ok, refused, samples, stay

BODIES = {
    "zones": ({"polygon": SQUARE, "learn": False}, {"grace": 5}),
    "sources": ({"track_timeout": 10}, {"track_timeout": 20}),
    "rules": ({"kind": "head_count", "zone": "z", "limit": 2}, {"limit": 3}),
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_thing_is_put_read_changed_and_deleted(site, kind):
    site.zone(learn=False)
    (body, change), path = BODIES[kind], f"/{kind}/thing"
    made = ok(site.request("PUT", path, body))
    assert made.items() >= {**body, "name": "thing", "version": 1}.items()
    assert ok(site.request("GET", path)) == made
    assert made in site.items(f"/{kind}")

    assert ok(site.request("PUT", path, made))["version"] == 1
    assert ok(site.request("PUT", path, made | change))["version"] == 2

    ok(site.request("DELETE", path))
    for method in ("GET", "DELETE"):
        assert "'thing'" in refused(site.request(method, path), 404)
    assert "thing" not in [each["name"] for each in site.items(f"/{kind}")]
    log = [each for each in site.items("/changes", limit=2) if each["name"] == "thing"]
    assert [(each["version"], each["settings"] is None, each["actor"]) for each in log] == [
        (1, False, "admin"),
        (2, False, "admin"),
        (3, True, "admin"),
    ]


@pytest.mark.parametrize("kind", BODIES)
def test_pages_hold_each_thing_once_in_order_of_name(site, kind):
    site.zone(learn=False)
    for name in ("c", "a", "B", "z", "d"):
        ok(site.request("PUT", f"/{kind}/{name}", BODIES[kind][0]))
    first = ok(site.request("GET", f"/{kind}", limit=2))
    assert (len(first["items"]), first["has_more"]) == (2, True)
    assert [each["name"] for each in site.items(f"/{kind}", limit=2)] == ["B", "a", "c", "d", "z"]
    whole = ok(site.request("GET", f"/{kind}", limit=5))
    assert (whole["has_more"], whole["next_cursor"]) == (False, None)


def test_a_site_is_listed_and_can_be_put_back_as_it_was_read(site):
    read = ok(site.put(timezone="Europe/Paris").request("GET"))
    assert (read["timezone"], read["version"]) == ("Europe/Paris", 2)
    assert ok(site.request("PUT", "", read)) == read
    assert read in site.items("/v1/sites", limit=20)


def test_a_deleted_site_leaves_only_its_feed_records_and_its_name_starts_afresh(site, http):
    site.usual().post(stay("A", 0, 20))
    [record] = site.feed()
    ok(site.request("DELETE"))
    refused(site.request("GET"), 404)
    refused(site.request("POST", "/positions", samples("A", IN, 30)), 404)
    refused(http.get(f"/v1/alerts/{record['alert_id']}"), 404)
    assert [(each["id"], each["track"]) for each in site.feed()] == [(record["id"], None)]

    again = Site(http, site.name).put().usual()
    assert (again.visits(), again.items("/alerts")) == ([], [])
    assert again.post(stay("A", 0, 20))["duplicates"] == 0


def test_a_deleted_zone_takes_its_rules_and_gets_its_visits_back_when_redrawn(site):
    site.usual().post(stay("A", 0, 20))
    ok(site.request("DELETE", "/zones/z"))
    assert (site.items("/rules"), site.visits(), len(site.items("/alerts"))) == ([], [], 1)
    site.zone(polygon=SQUARE)
    assert site.spans() == [(0, 20)]


def test_a_source_exists_from_its_first_use_and_its_visits_outlive_it(room):
    room.post(badged("A", 0, 5), source="door")
    [source] = room.items("/sources")
    assert (source["name"], source["state"]["newest_event"]) == ("door", "2026-03-02T09:00:05Z")
    ok(room.request("DELETE", "/sources/door"))
    assert (room.items("/sources"), room.visits()[0]["source"]) == ([], "door")


def test_a_zone_cannot_be_changed_so_that_its_rule_could_never_fire(site):
    response = site.usual().request("PUT", "/zones/z", {"line": {"start": [0, 0], "end": [0, 9]}})
    assert "Rule limit would no longer work" in refused(response, 409)


def test_an_automatic_rule_cannot_be_deleted_but_says_how_to_be_rid_of_it(room):
    assert '"learn": false' in refused(room.request("DELETE", "/rules/z:burst"), 409)


def test_an_alert_names_the_versions_that_raised_it_and_the_log_has_their_settings(room):
    room.post(badged("A", 0, 20))
    room.rule("limit", "limit", metric="max_duration", limit=30)
    room.zone(max_stay=600)
    room.post(badged("B", 100, 20) + badged("C", 200, 40))
    log = {(c["kind"], c["version"]): c["settings"] for c in room.items("/changes")}
    told = [
        (a["track"], a["versions"]["zone"], log["rule", a["versions"]["rule"]]["limit"])
        for a in room.alerts()
    ]
    assert told == [("A", 1, 15), ("C", 2, 30)]
