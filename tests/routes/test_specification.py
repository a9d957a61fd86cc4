"""The OpenAPI specification is current, and its examples work."""

import json
from pathlib import Path

import pytest

from tarry_cli.processes import specification
from tests.api import DAY, badged, ok, working_days

COMMITTED = Path(__file__).parents[2] / "openapi" / "tarry.json"


def bodies():
    for path, operations in json.loads(specification())["paths"].items():
        for method, operation in operations.items():
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                examples = [body["example"]] if "example" in body else []
                yield method, path, media_type, examples + body["schema"].get("examples", [])


def test_the_committed_specification_is_current():
    is_current = COMMITTED.read_text(encoding="utf-8") == specification()
    assert is_current, "Run `make openapi`."


def test_the_server_serves_the_same_specification(http):
    assert ok(http.get("/openapi.json")) == json.loads(specification())


def test_fields_are_specified_by_the_names_that_they_are_sent_under():
    schemas = json.loads(specification())["components"]["schemas"].values()
    names = {name for schema in schemas for name in schema.get("properties", ())}
    assert {"from", "class"} <= names
    assert [name for name in names if name.endswith("_")] == []


def test_every_request_body_has_an_example():
    assert [path for _, path, _, examples in bodies() if not examples] == []


@pytest.fixture
def places(site):
    """Values for the paths' parameters, in a site that has what the examples name."""
    site.zone("printer", circle={"center": [4.5, -5], "radius": 0.5})
    site.zone("vault")
    site.zone("server-room")
    site.rule("limit", "limit", "vault", metric="max_duration", limit=15)
    site.post(working_days(-28, -18, "printer"), history=True)
    site.post(badged("A", -DAY, 20, "vault"))
    names = {"site": site.name, "zone": "drawn", "source": "camera", "rule": "made"}
    names["reader"] = "door"
    return names | {"alert_id": site.feed()[0]["alert_id"]}


def test_every_example_is_accepted(http, site, places):
    for method, path, media_type, examples in bodies():
        if "/movement/" in path:  # It needs a trained scene, so tests/movement sends its example.
            continue
        if path == "/v1/webhooks":  # It needs a receiver, so tests/outputs sends its example.
            continue
        for example in examples:
            content = example if isinstance(example, str) else json.dumps(example)
            headers = {"Content-Type": media_type}
            answer = ok(
                http.request(method, path.format(**places), content=content, headers=headers)
            )
            assert not answer.get("rejected")
            if path.endswith(("/trainings", "/backtests")):
                site.result(answer["id"])
