"""OCSF, ECS and CEF."""

import csv
import json
import re
from datetime import datetime

import jsonschema
import pytest
from hypothesis import given

from tarry.domain.alerts import Alert, Record
from tarry.domain.incidents import Finding
from tarry.store.feed import Entry
from tarry_alerting.formats import cef
from tests.api import Site, badged, ok
from tests.outputs.readers import NASTY, read_cef, texts


@pytest.fixture(scope="module")
def lives(http):
    """Each format's records of an alert's whole life, a withdrawn alert, a silence and a test."""
    site = Site(http, "every-kind-of-record").put().usual()
    site.post(badged(NASTY, 0, 20))
    path = f"/v1/alerts/{site.feed()[0]['alert_id']}"
    ok(http.post(f"{path}/acknowledge", json={"comment": NASTY}))
    ok(http.post(f"{path}/close", json={"verdict": False}))
    site.post(badged("B", 100, 20))
    site.post(badged("B", 100, 5)[1:])
    ok(site.request("POST", "/silences", {"until": "2100-01-01T00:00:00Z"}))
    ok(site.request("POST", "/alerts/test", severity="critical"))
    pulled = {
        name: site.items("/v1/alerts/feed", site=site.name, format=name)
        for name in ("json", "ocsf", "ecs", "cef")
    }
    assert {each["action"] for each in pulled["json"]} == {
        "opened",
        "updated",
        "closed",
        "withdrawn",
    }
    return pulled


def millis(text):
    return pytest.approx(datetime.fromisoformat(text).timestamp() * 1000, abs=1)


def test_ocsf_meets_its_schema(lives, published):
    schema = json.loads(
        (published / "schemas/ocsf/detection_finding-1.8.0.schema.json").read_bytes()
    )
    validator = jsonschema.Draft202012Validator(schema)
    assert [error.message for each in lives["ocsf"] for error in validator.iter_errors(each)] == []


def test_ocsf_says_what_its_schema_cannot_check(lives):
    for own, ocsf in zip(lives["json"], lives["ocsf"], strict=True):
        activity = {"opened": 1, "updated": 2}.get(own["action"], 3)
        assert (ocsf["activity_id"], ocsf["type_uid"]) == (activity, 200400 + activity)
        assert (ocsf["time"], ocsf["start_time"]) == (millis(own["stored_at"]), millis(own["time"]))
        assert (ocsf["finding_info"]["uid"], ocsf["metadata"]["uid"]) == (
            own["alert_id"],
            str(own["id"]),
        )
    assert [each["status_id"] for each in lives["ocsf"][:3]] == [1, 2, 4]


def leaves(document, prefix=""):
    for name, value in document.items():
        if isinstance(value, dict) and name != "labels":
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def test_ecs_has_only_listed_fields_with_their_types_outside_its_own_namespace(lives, published):
    with (published / "schemas/ecs/fields-9.4.0.csv").open(encoding="utf-8") as file:
        fields = {row["Field"]: row for row in csv.DictReader(file)}
    types = {"keyword": str, "match_only_text": str, "date": str, "long": int, "object": dict}
    assert not any(name.startswith("tarry") for name in fields)
    for document in lives["ecs"]:
        for name, value in leaves({**document, "tarry": {}}):
            assert isinstance(value, list) == (fields[name]["Normalization"] == "array"), name
            for each in value if isinstance(value, list) else [value]:
                assert isinstance(each, types[fields[name]["Type"]]), name
                assert fields[name]["Type"] != "date" or datetime.fromisoformat(each).tzinfo


def test_every_format_has_the_track_the_link_and_the_mark_of_a_test(tarry, lives):
    def essentials(own, ocsf, ecs, line):
        pairs, data = read_cef(line)[1], ocsf["evidences"][0]["data"]
        return {
            (own["track"], own["url"], own["test"]),
            (data.get("track"), ocsf["finding_info"]["src_url"], "labels" in ocsf["metadata"]),
            (ecs["tarry"].get("track"), ecs["event"]["url"], "test" in ecs["tags"]),
            (pairs.get("suser"), pairs["request"], pairs["cat"] == "test"),
        }

    found = list(map(essentials, *lives.values()))
    first, last = (f"{tarry.url}/#/alerts/{lives['json'][n]['alert_id']}" for n in (0, -1))
    assert (found[0], found[-1]) == ({(NASTY, first, False)}, {(None, last, True)})
    assert {len(each) for each in found} == {1}


def as_cef(text):
    finding = Finding(time=0, severity="high", message=text, rule="limit", track=text)
    return cef.show(
        Entry(7, "hq", 0, Record("updated", Alert("a", finding, comment=text), text)), "u"
    )


@given(texts)
def test_any_text_stays_one_value_on_one_cef_line(text):
    [line] = as_cef(text).splitlines()
    header, pairs = read_cef(line)
    assert header[4:] == ["limit", "limit", "8"]
    assert pairs.keys() == read_cef(as_cef("plain"))[1].keys()
    printable = re.sub("(?![\t\n\r])[\0-\x1f\x7f-\x9f\u2028\u2029]", "\ufffd", text)
    assert [pairs[key] for key in ("suser", "msg", "cs4", "cs5")] == [printable] * 4


def test_a_long_cef_value_is_never_cut_within_an_escape():
    assert read_cef(as_cef("\\" * 2000))[1]["msg"] == "\\" * 1023


def test_a_verdict_on_a_test_alert_gives_training_nothing(http, site):
    made = ok(site.request("POST", "/alerts/test"))
    ok(http.post(f"/v1/alerts/{made['alert_id']}/close", json={"verdict": True}))
    assert ok(http.get(f"/v1/alerts/{made['alert_id']}"))["episodes"] == []
    assert [each["test"] for each in site.items("/alerts", rule=":test")] == [True]
