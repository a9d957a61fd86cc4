"""Bad input gets a problem document that names the field and the cause."""

import json

import pytest

from tests.api import SQUARE, at, ok, refused

JSON = {"Content-Type": "application/json"}
LIMIT = {"kind": "limit", "zone": "z", "metric": "visits", "limit": 1}
BASELINE = {"kind": "baseline", "zone": "z", "metric": "visits"}
LATER = "2100-01-01T00:00:00Z"

BAD_BODIES = [
    ("PUT", "", {"timezone": "Paris"}, "timezone: is not a time zone"),
    ("PUT", "", {"units": "ft"}, "units: "),
    ("PUT", "", {"time_zone": "UTC"}, "time_zone: "),
    ("PUT", "", {"budget": 0}, "budget: "),
    ("PUT", "", {"holidays": ["2026-02-30"]}, "holidays.0: "),
    ("PUT", "", [], "body: "),
    ("PUT", "/zones/a b", {}, "zone: must be"),
    ("PUT", "/zones/a", {"polygon": SQUARE[:2]}, "polygon: "),
    ("PUT", "/zones/a", {"polygon": [[0, 0], [1, 1], [2, 2]]}, "body: polygon has no area"),
    ("PUT", "/zones/a", {"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "body: polygon is not val"),
    ("PUT", "/zones/a", {"polygon": [[0, 0], [1, "a"], [1, 0]]}, "polygon.1.1: "),
    ("PUT", "/zones/a", {"circle": {"center": [0, 0], "radius": 0}}, "circle.radius: "),
    ("PUT", "/zones/a", {"line": {"start": [0, 0], "end": [0, 0]}}, "line: "),
    ("PUT", "/zones/a", {"polygon": SQUARE, "height": [3, 0]}, "body: height must"),
    ("PUT", "/sources/a", {"track_timeout": -1}, "track_timeout: "),
    ("PUT", "/roster", {"classes": {"A": ""}}, "classes.A: "),
    ("PUT", "/rules/a", {"zone": "z"}, "kind: "),
    ("PUT", "/rules/a", {**LIMIT, "kind": "limits"}, "kind: "),
    ("PUT", "/rules/a", {**LIMIT, "zone": "nowhere"}, "zone: "),
    ("PUT", "/rules/a", {**LIMIT, "metric": "speed"}, "metric: "),
    ("PUT", "/rules/a", {**LIMIT, "limit": -1}, "limit: "),
    ("PUT", "/rules/a", {**LIMIT, "metric": "occupation"}, "body: limit must be under 1"),
    ("PUT", "/rules/a", {**LIMIT, "window": {"width": 90}}, "window.width: "),
    ("PUT", "/rules/a", {**LIMIT, "window": {"width": 420}}, "window: shift must divide"),
    ("PUT", "/rules/a", {**LIMIT, "window": {"width": 60, "shift": 120}}, "window: shift must not"),
    ("PUT", "/rules/a", {**BASELINE, "method": "calibrated", "alpha": 3}, "body: alpha is for"),
    ("PUT", "/rules/a", {"kind": "tripwire", "zone": "z"}, "zone: a tripwire needs"),
    ("PUT", "/rules/a", {"kind": "tailgating", "zone": "z", "reader": "nowhere"}, "reader: "),
    (
        "PUT",
        "/rules/a",
        {"kind": "forbidden", "zone": "z", "schedule": [{"to": "7pm"}]},
        "schedule.0.to: must be a time",
    ),
    ("POST", "/trainings", {"from": "2026-03-02"}, "to: "),
    (
        "POST",
        "/trainings",
        {"from": "2026-03-02", "to": "2026-03-09"},
        "from, to: there is no data",
    ),
    ("POST", "/backtests", {"from": "2026-03-09", "to": "2026-03-02"}, "body: from is later"),
    ("POST", "/backtests", {"from": "2000-01-01", "to": "2026-03-02"}, "body: from and to must"),
    ("POST", "/silences", {"until": at(0)}, "until: it must be in the future"),
    ("POST", "/silences", {"until": "2100-01-01T00:00:00"}, "until: "),
    ("POST", "/silences", {"until": LATER, "zone": "nowhere"}, "zone: "),
    ("POST", "/silences", {"until": LATER, "rule": "none"}, "rule: "),
]


def test_a_bad_body_is_refused_by_field_and_changes_nothing(site):
    before = site.usual().items("/changes")
    wrong = [
        (body, detail)
        for method, path, body, start in BAD_BODIES
        if not (detail := refused(site.request(method, path, body), 422)).startswith(start)
    ]
    assert wrong == []
    assert (site.items("/changes"), site.feed(), site.items("/jobs")) == (before, [], [])


BAD_QUERIES = [
    ("/visits?limit=0", "limit"),
    ("/visits?limit=1001", "limit"),
    ("/visits?after=nonsense", "after"),
    ("/visits?after=%FF%00", "after"),
    ("/visits?from=yesterday", "from"),
    ("/visits?from=2026", "from"),
    ("/visits?from=2026-03-02T09:00:00", "from"),
    ("/visits?to=9999-12-31T23:59:59-23:00", "to"),
    ("/visits?from=2026-03-03T00:00:00Z&to=2026-03-02T00:00:00Z", "from"),
    ("/visits?class=%00", "class"),
    ("/zones/z/metrics", "metric"),
    ("/zones/z/metrics?metric=visits&width=90", "width"),
    (f"/zones/z/metrics?metric=visits&width={10**30}", "width"),
    ("/zones/z/metrics?metric=visits&width=3600&shift=420", "shift"),
    ("/alerts?status=new", "status"),
    ("/silences/1", "silence_id"),
]


def test_a_bad_parameter_is_refused_by_name(site, http):
    site.usual()
    named = [refused(http.get(site.path + url), 422).split(":")[0] for url, _ in BAD_QUERIES]
    assert named == [name for _, name in BAD_QUERIES]


def test_a_feed_format_that_does_not_exist_is_not_answered_in_another(http):
    assert refused(http.get("/v1/alerts/feed?format=morse"), 422).startswith("format: ")


def test_what_does_not_exist_is_named(site, http):
    for url in (
        "/v1/sites/nowhere/visits",
        "/v1/alerts/feed?site=nowhere",
        f"{site.path}/visits?zone=nowhere",
        f"{site.path}/rules?zone=nowhere",
        f"{site.path}/zones/nowhere/metrics?metric=visits",
        f"{site.path}/rules/nowhere/thresholds",
    ):
        assert "'nowhere'" in refused(http.get(url), 404)
    refused(http.get("/v1/nowhere"), 404)
    refused(site.request("PATCH"), 405)


ODD_VALUES = [
    r'"a\u0000b"',
    r'"\ud800"',
    r'{"\ud800\u0000": 1}',
    "NaN",
    "-Infinity",
    "1e999",
    "9" * 30,
    "9" * 5000,
    "[" * 300 + "]" * 300,
    "[" * 40_000,
]
GOOD_BODIES = [
    ("PUT", "", {"timezone": "UTC", "budget": 1, "holidays": []}),
    ("PUT", "/zones/a", {"polygon": SQUARE, "grace": 1, "sources": ["a"]}),
    ("PUT", "/sources/a", {"heartbeat": 600}),
    ("PUT", "/roster", {"classes": {}}),
    ("PUT", "/rules/a", {**LIMIT, "class": "a", "window": {}}),
    ("PUT", "/rules/a", {**BASELINE, "method": "mean_sigma", "alpha": 1}),
    ("POST", "/backtests", {"from": "2026-03-02", "to": "2026-03-02"}),
    ("POST", "/silences", {"until": LATER, "from": at(0), "track": "A", "comment": "a"}),
]


@pytest.mark.parametrize(("method", "path", "good"), GOOD_BODIES)
def test_no_field_takes_a_value_that_could_not_be_stored(site, http, method, path, good):
    ok(site.usual().request(method, path, good))
    for field in good:
        for value in ODD_VALUES:
            content = json.dumps({**good, field: "@"}).replace('"@"', value)
            response = http.request(method, site.path + path, content=content, headers=JSON)
            assert refused(response, 422).startswith((field, "body")), (field, value[:20])


@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe\x00", b"{'units': 'm'}", b"null"])
def test_a_body_that_is_not_a_json_object_is_called_so(site, http, content):
    assert refused(http.put(site.path, content=content, headers=JSON), 422).startswith("body: ")


@pytest.mark.parametrize("media_type", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_sent_as_something_else_is_told_which_header_to_send(site, http, media_type):
    for path, body in (("", {"units": "px"}), ("/rules/a", LIMIT)):
        headers = {"Content-Type": media_type}
        response = http.put(site.path + path, content=json.dumps(body), headers=headers)
        assert "Content-Type: application/json" in refused(response, 415)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("method", "path"), [("PUT", "/roster"), ("POST", "/positions")])
def test_an_oversized_body_is_refused_whether_or_not_it_declares_its_size(
    site, http, method, path, chunked
):
    parts = [b" " * (1 << 20)] * 17
    content = iter(parts) if chunked else b"".join(parts)
    response = http.request(method, site.path + path, content=content, headers=JSON)
    assert "16 MiB" in refused(response, 413)
