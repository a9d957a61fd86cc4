"""Readers, and badge logs posted as their vendors write them."""

from urllib.parse import quote

import pytest

from tests.api import at, event, ok, refused, seconds


def put(site, reader, **settings):
    return ok(site.request("PUT", f"/readers/{quote(reader, safe='')}", settings))


def swipe(track, time, reader, **more):
    return {"track": track, "time": at(time), "reader": reader, **more}


def post(site, rows, **query):
    return site.request("POST", "/events", rows, **query)


def post_csv(site, *lines, route="events", headers=(), **query):
    headers = {"Content-Type": "text/csv", **dict(headers)}
    return site.http.post(
        f"{site.path}/{route}", content="\n".join(lines), headers=headers, params=query
    )


@pytest.fixture
def lab(site):
    site.zone("lab")
    put(site, "B2/Lab (In)", zone="lab", direction="in")
    put(site, "B2/Lab (Out)", zone="lab", direction="out")
    return site


@pytest.mark.parametrize("name", ["Tür 3 / Nord #2?", "10%", "a/../b", "/1/"])
def test_a_reader_has_its_vendor_s_id_and_a_history(site, name):
    site.zone()
    path = f"/readers/{quote(name, safe='')}"
    assert put(site, name, zone="z")["version"] == put(site, name, zone="z")["version"] == 1
    changed = put(site, name, zone="z", direction="out")
    assert changed == {"name": name, "version": 2, "zone": "z", "direction": "out"}
    assert site.items("/readers") == [ok(site.request("GET", path))] == [changed]
    ok(site.request("DELETE", path))
    assert "no reader" in refused(site.request("GET", path), 404)
    assert len([each for each in site.items("/changes") if each["kind"] == "reader"]) == 3


def test_a_reader_needs_its_zone_and_goes_with_it(lab):
    assert "no zone 'attic'" in refused(lab.request("PUT", "/readers/r", {"zone": "attic"}), 422)
    for bad in ("", "%00", "r" * 129):
        refused(lab.request("PUT", f"/readers/{bad}", {"zone": "lab"}), 422)
    ok(lab.request("DELETE", "/zones/lab"))
    assert lab.items("/readers") == []


def test_a_swipe_needs_only_its_reader(lab):
    put(lab, "turnstile", zone="lab")
    rows = [
        swipe("A", 0, "b2/lab  (in)"),
        swipe("A", 9, "B2/Lab (Out)", type="enter"),
        swipe("B", 20, "turnstile", type="enter"),
        swipe("B", 25, "Lab", type="exit"),
        swipe("C", 30, "B2/Lab (In)", type="denied"),
        swipe("C", 31, "turnstile"),
        swipe("C", 32, "B2 Lab In"),
        swipe(None, 33, "B2/Lab (In)"),
        swipe("D", 34, "B2/Lab (In)", result="Denied"),
    ]
    direction, unknown, nobody = (each["reason"] for each in ok(post(lab, rows))["rejected"])
    assert "has no direction" in direction
    assert "has no reader 'B2 Lab In'" in unknown
    assert nobody.startswith("track: missing")
    assert lab.spans() == [(0, 9), (20, 25)]


def test_denied_swipes_in_a_vendor_s_export_are_no_entries_and_raise_their_alert(lab):
    lab.put(timezone="Asia/Tokyo").rule("denials", "repeated_denials", "lab", count=2)
    response = post_csv(
        lab,
        "EVENT_TIME_UTC,CARDNUM,SSNO,READERDESC,EVDESCR",
        "2026-03-02 09:00:00,0042,secret,B2/Lab (In),Access Granted",
        "2026-03-02 09:00:10,0666,secret,B2/Lab (In),Invalid Access Level",
        "2026-03-02 09:00:20,0666,secret,B2/Lab (In),Access Denied",
        "2026-03-02 09:00:25,0007,secret,B2/Lab (In),Access Granted No Entry Made",
        "2026-03-02 09:00:30,0042,secret,B2/Lab (Out),Access Granted",
    )
    assert [each["row"] for each in ok(response)["rejected"]] == [3]
    assert (lab.spans(), lab.raised()) == ([(0, 30)], [(20, "0666")])


def test_nested_json_is_mapped_by_its_paths(lab):
    rows = [
        {"time": at(time), "card": {"site": "C1", "number": "7"}, "door": {"name": door}}
        for time, door in ((0, "B2/Lab (In)"), (5, "B2/Lab (Out)"))
    ]
    ok(post(lab, rows, column=["track=card.site/card.number", "reader=door.name"]))
    assert [(visit["track"], visit["duration"]) for visit in lab.visits()] == [("C1/7", 5)]
    assert "FIELD=NAME" in refused(post(lab, rows, column="who=card"), 422)


def test_a_late_entry_elsewhere_in_the_group_shortens_a_stay_until_that_zone_is_deleted(site):
    for zone in ("hall", "office", "kitchen"):
        site.zone(zone, group="floor")
    site.rule("limit", "limit", "hall", metric="max_duration", limit=60)
    site.post([event("A", 0, "enter", "hall"), event("A", 100, "enter", "office")])
    assert (site.spans(zone="hall"), site.raised()) == ([(0, 100)], [(60, "A")])
    site.post([event("A", 30, "enter", "kitchen")])
    assert (site.spans(zone="hall"), site.spans(zone="kitchen")) == ([(0, 30)], [(30, 100)])
    assert site.raised() == []
    ok(site.request("DELETE", "/zones/kitchen"))
    site.run("rebuilds")
    assert site.spans(zone="hall") == [(0, 100)]


def test_a_zone_is_found_as_exports_spell_it_unless_two_are_alike(site):
    for zone in ("server-room", "cafe", "1-11", "lab-a", "lab_a"):
        site.zone(zone)
    spellings = ["Server Room", "CAFÉ", "1.11", "11.1", "Lab A", "lab_a"]
    receipt = site.post([event("A", n, "touch", zone) for n, zone in enumerate(spellings)])
    assert [each["row"] for each in receipt["rejected"]] == [3, 4]
    assert [visit["zone"] for visit in site.visits()] == ["server-room", "cafe", "1-11", "lab_a"]


def test_finished_visits_may_overlap_and_have_no_track(lab):
    table = ["Room;Start;End", *(f"Lab;{at(a)};{at(b)}" for a, b in [(0, 50), (0, 9), (5, 5)])]
    assert ok(post_csv(lab, *table))["accepted"] == ok(post_csv(lab, *table))["duplicates"]
    assert sorted(lab.spans()) == [(0, 9), (0, 50), (5, 5)]


def test_a_camera_column_keeps_equal_ids_apart_and_cannot_get_round_a_key(site, new_key):
    site.zone(circle={"center": [0, 0], "radius": 2}, sources=["north", "gate-2"])
    cameras = {"North": 0, "Gate #2": 1, "入口": 0, "出口": 1, "": 1}
    table = ["cam,id,time,x,y", *(f"{cam},7,{at(0)},{x},0" for cam, x in cameras.items())]
    bound = new_key("ingest", source="north")
    refused(post_csv(site, *table, route="positions", headers=bound), 403)
    assert site.visits() == []
    assert ok(post_csv(site, *table, route="positions"))["accepted"] == 5
    assert {(v["source"], seconds(v["start"])) for v in site.visits()} == {
        ("north", 0),
        ("gate-2", 0),
    }
    many = [f"c{n},7,{at(0)},0,0" for n in range(1001)]
    assert "source=" in refused(post_csv(site, table[0], *many, route="positions"), 413)
