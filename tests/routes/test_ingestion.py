"""Positions and zone events, in each format, with their bad rows."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.api import IN, SQUARE, at, badged, event, ok, refused, samples, stay


def as_csv(rows):
    return "\n".join(",".join(map(str, line)) for line in [rows[0], *(r.values() for r in rows)])


WRITERS = {
    "application/json": json.dumps,
    "application/x-ndjson": lambda rows: "\n".join(map(json.dumps, rows)),
    "text/csv": as_csv,
}


def send(site, content, media_type, kind="positions", **query):
    headers = {"Content-Type": media_type}
    return site.http.post(f"{site.path}/{kind}", content=content, headers=headers, params=query)


@pytest.mark.parametrize("media_type", WRITERS)
@pytest.mark.parametrize(
    ("kind", "rows"), [("positions", stay("007", 0, 20)), ("events", badged("007", 0, 20))]
)
def test_every_format_gives_the_same_visit_and_alert(site, media_type, kind, rows):
    receipt = ok(send(site.usual(), WRITERS[media_type](rows), media_type, kind))
    assert receipt == {"accepted": len(rows), "duplicates": 0, "rejected": []}
    assert (site.spans(), site.feed()[0]["track"]) == ([(0, 20)], "007")
    assert site.post(rows)["duplicates"] == len(rows)


@pytest.mark.parametrize("media_type", WRITERS)
def test_good_rows_are_stored_beside_bad_ones_that_are_named(site, media_type):
    rows = samples("A", IN, 0, 6)
    rows[1]["x"] = "left"
    rows[2]["time"] = at(datetime.now(UTC) + timedelta(minutes=6))
    rows[3]["track"] = "a\0b"
    rows[4]["y"] = 1e300
    rows[5] = {**rows[0], "x": 6}
    receipt = ok(send(site.usual(), WRITERS[media_type](rows), media_type))
    assert [each["row"] for each in receipt["rejected"]] == [1, 2, 3, 4, 5]
    for each, word in zip(
        receipt["rejected"], ("x:", "time:", "track:", "y:", "conflict"), strict=True
    ):
        assert word in each["reason"]
    assert (receipt["accepted"], site.visits()[0]["duration"]) == (2, 6)


def test_a_request_whose_rows_are_all_rejected_is_a_problem_that_lists_them(room):
    response = room.request(
        "POST", "/events", [event("A", 0, "enter", "attic"), event("A", 0, "x")]
    )
    assert "Row 0: zone" in refused(response, 422)
    assert [each["row"] for each in response.json()["rejected"]] == [0, 1]


def test_a_repeat_is_a_good_row_so_a_request_with_one_succeeds(room):
    room.post([event("A", 0, "touch")])
    receipt = room.post([event("A", 0, "touch"), event("A", 1, "touch", "attic")])
    assert (receipt["accepted"], receipt["duplicates"], len(receipt["rejected"])) == (0, 1, 1)


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[{]", b"\xff\xfe", b"[" * 100_000, b"[NaN]", b"7"]
)
def test_a_body_that_holds_no_rows_is_refused(site, content):
    assert refused(send(site, content, "application/json"), 422)


def test_an_unknown_media_type_is_told_the_known_ones(site):
    assert "text/csv" in refused(send(site, "<rows/>", "application/xml"), 415)


def test_a_chunked_body_is_read_whole(site):
    text = json.dumps(stay("A", 0, 20)).encode()
    chunks = (text[start : start + 100] for start in range(0, len(text), 100))
    assert ok(send(site, chunks, "application/json"))["accepted"] == 25


def test_csv_times_without_an_offset_are_the_sites_own(site):
    site.put(timezone="Europe/Paris").zone()
    text = "Badge;Time;Door;Event\nA;02/03/2026 10:00;z;touch\n"
    assert "date_order" in refused(send(site, text, "text/csv", "events"), 422)
    ok(send(site, text, "text/csv", "events", date_order="dmy"))
    assert site.spans() == [(0, 0)]


def test_a_misspelt_option_is_refused_and_does_not_turn_history_into_alerts(site):
    response = site.usual().request("POST", "/positions", stay("A", 0, 20), histroy="true")
    assert refused(response, 422).startswith("histroy: ")
    assert site.feed() == []


def test_in_pixels_a_second_camera_needs_every_zone_to_name_its_own(site):
    site.put(units="px").zone(polygon=SQUARE)
    site.post(stay("A", 0, 5), source="north")
    second = site.request("POST", "/positions", stay("A", 100, 5), source="south")
    assert "zone z must name its own" in refused(second, 409)

    site.zone(polygon=SQUARE, sources=["north"])
    site.zone("yard", polygon=SQUARE, sources=["south"])
    site.post(stay("A", 100, 5), source="south")
    assert [(v["zone"], v["source"]) for v in site.visits()] == [("z", "north"), ("yard", "south")]
    assert "sources:" in refused(site.request("PUT", "/zones/new", {"polygon": SQUARE}), 422)


def test_in_metres_a_zone_hears_all_sources_and_the_site_cannot_turn_to_pixels(site):
    site.zone(polygon=SQUARE)
    for source in ("north", "south"):
        site.post(stay("A", 0, 5), source=source)
    assert sorted(visit["source"] for visit in site.visits()) == ["north", "south"]
    assert "must name its own" in refused(site.request("PUT", "", {"units": "px"}), 409)
