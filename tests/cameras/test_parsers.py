"""Payloads to columns, with no server."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.times import to_datetime
from tarry_ingestion.cameras import FORMATS
from tarry_ingestion.cameras.decoding import decode
from tarry_ingestion.cameras.format import Options
from tests.api import at
from tests.cameras import payloads
from tests.cameras.payloads import FRAME, WRITERS, Seen
from tests.projection.offline import instant

OPTIONS = Options(start=at(0), frame_rate=4)
each_writer = pytest.mark.parametrize("write", WRITERS)


def read(format_, body):
    decoded = decode(FORMATS[format_], body.encode(), OPTIONS, None)
    assert decoded.rejected == []
    (delivery,) = decoded.deliveries
    return delivery


def rows(format_, body):
    return read(format_, body).rows.select("track", "time", "class", "x", "y").rows()


def signals(format_, body):
    return [(track, *signal) for _, track, signal in read(format_, body).camera.signals]


def sample(name):
    if not (directory := os.environ.get("TARRY_FORMATS_DIR")):
        pytest.skip("TARRY_FORMATS_DIR does not name the published samples")
    return (Path(directory) / "samples" / name).read_text(encoding="utf-8")


ONVIF = (1, "15", "2021-10-05T15:13:27.321", "person", 60 / 640, 1 - 30 / 480)
PUBLISHED = {
    "onvif/spec_frame.xml": ONVIF,
    "onvif/spec_frame.json": ONVIF,
    "axis/beta_frame_1.json": (7, "25", "2024-02-14T15:37:20.940582", "car", 0.5903, 0.7384),
    "axis/beta_frame_2.json": (5, "25", "2024-02-14T15:37:21.040577", "car", 0.60285, 0.7413),
    "axis/object_track_v1.json": (3, "25436c51", "2026-03-20T10:17:45.524", "truck", 0.0568, 0.786),
    "deepstream/full_schema.json": (1, "1", "2024-01-15T10:30:00", "vehicle", 200, 400),
    "frigate/event_update.json": (1, "16071239", "2020-12-04T23:19:22.082975", "person", 488, 854),
    "scenescape/regulated_scene.json": (
        1,
        "0c37",
        "2026-03-26T20:48:50.149",
        "person",
        2.204,
        3.29,
    ),
    "mot/motchallenge.txt": (5, "1", "2026-03-02T09:00:00", None, 458.5, 410),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_sample_gives_its_values(name):
    count, track, time, *values = PUBLISHED[name]
    found = rows(name.partition("/")[0], sample(name))
    assert len(found) == count
    assert found[0][0].startswith(track)
    assert to_datetime(found[0][1]).isoformat().startswith(time)
    assert list(found[0][2:]) == pytest.approx(values, abs=1e-5)


def test_the_published_samples_end_their_tracks():
    ended = signals("axis", sample("axis/beta_frame_2.json"))
    assert [(track, kind) for track, _, kind, _ in ended] == [("35", "end"), ("47", "end")]
    summary = sample("axis/object_track_v1.json")
    assert signals("axis", summary) == [(*rows("axis", summary)[-1][:2], "end", "")]


CLASSES = {"Human": "person", "person": "person", "Vehical": "vehicle", "Car": "car"}
PARTS = ("HumanFace", "face", "Head", "LicensePlate", "license_plate")
quarters = st.integers(160, 2000).map(lambda n: n / 4)
sightings = st.lists(
    st.builds(
        Seen,
        st.text("a1\"'<&\n é", min_size=1, max_size=5),
        quarters,
        quarters,
        quarters,
        st.sampled_from([*CLASSES, *PARTS]),
    ),
    min_size=1,
    max_size=4,
)


@each_writer
@settings(max_examples=25)
@given(sightings, st.booleans())
def test_what_is_written_is_read_back_without_the_parts(write, seen, as_array):
    messages, format_ = list(map(write, seen)), WRITERS[write]
    is_array = as_array and write is not payloads.onvif_xml
    body = "\ufeff" + (f"[{','.join(messages)}]" if is_array else "\r\n".join(messages))
    width, height = FRAME if FORMATS[format_].units == "fractions" else (1, 1)
    assert rows(format_, body) == [
        (each.track, instant(each.time), CLASSES[each.label], each.x / width, each.y / height)
        for each in seen
        if each.label not in PARTS
    ]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 999), st.integers(1, 99), quarters, quarters), min_size=1))
def test_mot_counts_frames_and_pixels_from_one(lines):
    body = "\r\n".join(
        f"{n}, {id_}, {x - 7}, {y - 31}, 16, 32, -1, 3, 4, 0" for n, id_, x, y in lines
    )
    assert rows("mot", body) == [
        (str(id_), instant((n - 1) / 4), None, x, y) for n, id_, x, y in lines
    ]


def test_mot_ground_truth_gives_classes_and_leaves_out_what_it_ignores():
    body = "1,1,1,1,2,2,1,3,0.5\n1,2,1,1,2,2,0,1,1\n1,3,1,1,2,2,1,12,1"
    assert rows("mot", body) == [("1", instant(0), "car", 1, 2)]


ODD = [
    "",
    "null",
    "[]",
    "{}",
    '""',
    "1e999",
    "NaN",
    '"nan"',
    "-1",
    "9" * 30,
    "\0",
    '"\\ud800"',
    "<",
]
BODIES = [(WRITERS[write], write(Seen("7", 1))) for write in WRITERS] + [
    ("mot", "1,2,3,4,5,6,1,1,1")
]


@pytest.mark.parametrize(("format_", "body"), BODIES, ids=[format_ for format_, _ in BODIES])
def test_a_payload_with_any_part_damaged_is_read_or_refused(format_, body):
    parts = re.finditer(r'"[^"]*"|[-0-9.]+|\{[^{}]*\}|\[[^\[\]]*\]|<[^>]*>|.', body)
    inner = re.finditer(r'"[^"]*"|[-0-9.]+', body)
    for part in (*parts, *inner):
        for odd in ODD:
            damaged = body[: part.start()] + odd + body[part.end() :]
            with suppress(Refusal):
                for delivery in decode(
                    FORMATS[format_], damaged.encode(), OPTIONS, None
                ).deliveries:
                    assert (delivery.rows["x"] + delivery.rows["y"]).is_finite().all()


@pytest.mark.parametrize("format_", FORMATS)
def test_another_format_s_payload_is_refused(format_):
    native = json.dumps([{"track": "1", "time": at(0), "x": 1, "y": 2}])
    for body in (native, "[" * 100_000, *(body for own, body in BODIES if own != format_)):
        with pytest.raises(Invalid, match=f"cannot be read as {FORMATS[format_].title}"):
            read(format_, body)


def test_xml_with_a_dtd_is_refused():
    with pytest.raises(Invalid, match="DTD"):
        read("onvif", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')


def test_onvif_nests_transformations_and_drops_parts_removals_and_empty_boxes():
    box = '<tt:Shape><tt:BoundingBox left="0" top="{0}" right="{0}" bottom="0"/></tt:Shape>'.format
    candidate = (
        "<tt:ClassCandidate><tt:Type>{}</tt:Type>"
        "<tt:Likelihood>{}</tt:Likelihood></tt:ClassCandidate>"
    ).format
    body = payloads.onvif_frame(
        0,
        f"""<tt:Object ObjectId="1"><tt:Appearance>
              <tt:Transformation><tt:Translate x="128" y="0"/><tt:Scale x="2" y="2"/>
              </tt:Transformation>{box(128)}
              <tt:Class>{candidate("Human", 0.2)}{candidate("Vehical", 0.7)}</tt:Class>
            </tt:Appearance></tt:Object>
            <tt:Object ObjectId="2" Parent="1"><tt:Appearance>{box(8)}</tt:Appearance></tt:Object>
            <tt:Object ObjectId="3"><tt:Appearance>{box(0)}</tt:Appearance></tt:Object>
            <tt:Object ObjectId="4"><tt:Appearance>{box(8)}</tt:Appearance>
              <tt:Behaviour><tt:Removed/></tt:Behaviour></tt:Object>
            <tt:Object ObjectId="5"><tt:Appearance>{box(128)}</tt:Appearance></tt:Object>""",
    )
    assert rows("onvif", body) == [
        ("1", instant(0), "vehicle", 0.25, 0.5),
        ("5", instant(0), None, 0.0625, 0.25),
    ]


def test_onvif_gives_the_same_signals_in_xml_and_json():
    xml = payloads.onvif_frame(
        0,
        """<tt:Object ObjectId="1"><tt:Behaviour><tt:Idle/></tt:Behaviour></tt:Object>
           <tt:ObjectTree><tt:Rename><tt:From ObjectId="2"/><tt:to ObjectId="3"/></tt:Rename>
           <tt:Delete ObjectId="4"/></tt:ObjectTree>""",
    )
    frame = {
        "@UtcTime": at(0),
        "Object": [{"@ObjectId": 1, "Behaviour": {"Idle": None}}],
        "ObjectTree": {
            "Rename": {"From": {"@ObjectId": 2}, "to": {"@ObjectId": "3"}},
            "Delete": [{"@ObjectId": 4}],
        },
    }
    now = instant(0)
    expected = [("1", now, "idle", ""), ("2", now, "rename", "3"), ("4", now, "end", "")]
    assert signals("onvif", xml) == signals("onvif", json.dumps({"Frame": [frame]})) == expected


def test_scenescape_s_former_ids_are_renames():
    chain = [{"id": "a", "timestamp": at(1)}, {"id": "b", "timestamp": payloads.epoch(2)}]
    assert signals("scenescape", payloads.scenescape(Seen("c", 3), previous_ids_chain=chain)) == [
        ("a", instant(1), "rename", "b"),
        ("b", instant(2), "rename", "c"),
    ]


def test_untracked_objects_and_false_positives_are_dropped():
    assert rows("deepstream", payloads.deepstream_minimal(Seen(str(2**64 - 1), 0))) == []
    assert rows("frigate", payloads.frigate(Seen("a", 0), false_positive=True)) == []
