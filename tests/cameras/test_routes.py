"""Cameras' payloads through the API, and what their signals do to visits."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tarry_ingestion.cameras import FORMATS
from tests.api import at, bearer, ok, refused, samples
from tests.cameras.payloads import (
    FLAT,
    FRAME,
    Seen,
    axis,
    deepstream_minimal,
    epoch,
    frigate,
    onvif_frame,
    onvif_xml,
    send,
)
from tests.running import eventually

IDLE = "<tt:Idle/>"


@pytest.fixture
def hall(site):
    for source in ("default", "hall"):
        site.source(source, calibration=FLAT, frame_size=FRAME)
    return site.usual()


def state(site, source):
    return ok(site.request("GET", f"/sources/{source}"))["state"]


def deleted(track, time):
    return onvif_frame(time, f'<tt:ObjectTree><tt:Delete ObjectId="{track}"/></tt:ObjectTree>')


def test_the_specification_s_examples_are_accepted(site):
    for name, format_ in FORMATS.items():
        for title, (_, example) in format_.examples.items():
            source, body = (
                name + title,
                example if isinstance(example, str) else json.dumps(example),
            )
            site.source(source, calibration=FLAT, frame_size=FRAME)
            receipt = ok(send(site, name, body, source=source, start=at(0), frame_rate=1))
            assert receipt == {"accepted": 1, "duplicates": 0, "rejected": []}
        assert ok(send(site, name))["accepted"] == 0


def test_an_ended_track_closes_its_visit_at_once(hall):
    ok(send(hall, "onvif", onvif_xml(Seen("1", 0)), onvif_xml(Seen("1", 4))))
    assert hall.spans() == [(0, None)]
    ok(send(hall, "onvif", deleted("1", 5)))
    assert hall.spans() == [(0, 4)]


def test_a_renamed_id_continues_its_visit_in_pixels(site):
    site.put(units="px").source("default", frame_size=FRAME)
    site.zone(polygon=[[0, 0], [500, 0], [500, 500], [0, 500]])
    site.rule("limit", "limit", metric="max_duration", limit=15)
    rename = [{"type": "Rename", "from_id": "a", "to_id": "b"}]
    messages = [
        axis(Seen("a", 0)),
        axis(Seen("a", 10)),
        axis(Seen("b", 16, 400), track_events=rename),
    ]
    for message in messages:
        ok(send(site, "axis", message))
    assert [visit["tracks"] for visit in site.visits()] == [["a", "b"]]
    assert site.raised() == [(16, "a")]


def test_an_idle_object_stays_until_it_is_deleted(hall):
    ok(send(hall, "onvif", onvif_xml(Seen("1", 0)), onvif_xml(Seen("1", 2), IDLE)))
    ok(send(hall, "onvif", onvif_xml(Seen("2", 100, x=900))))
    assert (hall.spans(), hall.raised()) == ([(0, None)], [(15.000001, "1")])
    ok(send(hall, "onvif", deleted("1", 300)))
    assert (hall.spans(), hall.raised()) == ([(0, 300)], [(15.000001, "1")])


def test_an_idle_loiterer_is_raised_although_the_camera_says_no_more(hall):
    ok(send(hall, "onvif", onvif_xml(Seen("1", 0)), onvif_xml(Seen("1", 14.9), IDLE)))
    assert eventually(hall.raised) == [(15.000001, "1")]


def test_a_signal_from_the_future_is_rejected_alone(hall):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    receipt = ok(send(hall, "onvif", onvif_xml(Seen("1", 0)), deleted("1", tomorrow)))
    assert receipt["accepted"] == 1
    assert "future" in receipt["rejected"][0]["reason"]
    assert hall.spans() == [(0, None)]


def test_frigate_s_path_fills_in_and_its_repeats_are_duplicates(hall):
    path = [[[0.1563, 0.3125], epoch(0)], [[0.1563, 0.3125], epoch(3)]]
    first = ok(send(hall, "frigate", frigate(Seen("a", 3), path_data=path)))
    last = ok(send(hall, "frigate", frigate(Seen("a", 70), "end", path_data=path)))
    assert first == {"accepted": 2, "duplicates": 1, "rejected": []}
    assert last == {"accepted": 1, "duplicates": 2, "rejected": []}
    assert hall.spans() == [(0, 70)]


def test_a_format_has_its_own_timeout_unless_an_admin_sets_one(hall):
    ok(send(hall, "frigate", frigate(Seen("a", 0))))
    assert state(hall, "hall")["track_timeout"] == 150
    assert hall.source("hall", track_timeout=30)["state"]["track_timeout"] == 30


def test_earlier_positions_come_under_the_format_s_timeout(hall):
    hall.post(samples("a", (160, 160), 0) + samples("a", (160, 160), 50), source="hall")
    assert len(hall.visits()) == 2
    ok(send(hall, "frigate", frigate(Seen("b", 51, x=900))))
    eventually(lambda: len(hall.visits()) == 1)


def test_each_named_camera_is_a_source_and_one_that_is_not_set_up_fails_alone(hall):
    hall.source("Back-door", calibration=FLAT)
    messages = [deepstream_minimal(Seen("1", 0), camera) for camera in ("hall", "Back door", "new")]
    receipt = ok(send(hall, "deepstream", *messages))
    assert [(each["row"], each["reason"][:11]) for each in receipt["rejected"]] == [
        (2, "calibration")
    ]
    assert sorted(visit["source"] for visit in hall.visits()) == ["Back-door", "hall"]


def test_a_strict_sender_hears_of_each_camera_that_is_not_set_up(hall):
    messages = [deepstream_minimal(Seen("1", 0), camera) for camera in ("new", "hall", "newer")]
    answer = send(hall, "deepstream", *messages, headers={"Prefer": "handling=strict"})
    assert refused(answer, 409).count("needs one") == 2
    assert [visit["source"] for visit in hall.visits()] == ["hall"]


def test_two_cameras_never_share_a_source(hall):
    one, other = (deepstream_minimal(Seen("1", 0), camera) for camera in ("one", "other"))
    assert "several cameras" in refused(send(hall, "deepstream", one, other, source="hall"), 422)
    ok(send(hall, "deepstream", one, source="hall"))
    assert "camera 'one'" in refused(send(hall, "deepstream", other, source="hall"), 409)
    ok(send(hall, "axis", axis(Seen("1", 0))))
    assert "channel 2" in refused(send(hall, "axis", axis(Seen("1", 1), channel=2)), 409)

    ok(hall.request("DELETE", "/sources/hall"))
    hall.source("hall", calibration=FLAT)
    ok(send(hall, "deepstream", other, source="hall"))
    assert state(hall, "hall")["camera"] == "other"


def test_a_key_that_is_bound_to_a_source_stays_bound(http, hall):
    body = {"name": hall.name, "scopes": ["ingest"], "sites": [hall.name], "source": "hall"}
    key = bearer(ok(http.post("/v1/keys", json=body))["key"])
    messages = [deepstream_minimal(Seen("1", 0), camera) for camera in ("default", "hall")]
    assert ok(send(hall, "deepstream", *messages, headers=key))["accepted"] == 1
    refused(send(hall, "deepstream", messages[0], headers=key), 409)
    refused(send(hall, "deepstream", messages[0], headers=key, source="default"), 403)
    assert [visit["source"] for visit in hall.visits()] == ["hall"]


def test_a_malformed_payload_is_refused_with_its_cause(hall):
    assert "malformed" in refused(send(hall, "onvif", onvif_xml(Seen("1", 0))[:-9]), 422)
    assert "`type`" in refused(send(hall, "frigate", axis(Seen("1", 0))), 422)
    assert "frame_rate" in refused(send(hall, "mot", "1,1,1,1,2,2"), 422)


def test_erasing_a_site_erases_its_signals(tarry, site):
    site.source("default", calibration=FLAT, frame_size=FRAME)
    ok(send(site, "onvif", deleted(site.name, 0)))
    counting = "SELECT count(*) FROM signals WHERE track_id = %s"
    ((track_id,),) = tarry.sql("SELECT id FROM tracks WHERE name = %s", site.name)
    assert tarry.sql(counting, track_id) == [(1,)]
    ok(site.request("DELETE"))
    assert tarry.sql(counting, track_id) == [(0,)]
