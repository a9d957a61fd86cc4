"""Schemathesis on every route. TARRY_FUZZ_EXAMPLES makes the run longer."""

import json
import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode, checks

from tests.api import IN, ok, samples

EXAMPLES = int(os.environ.get("TARRY_FUZZ_EXAMPLES", "2"))


@schemathesis.serializer("application/x-ndjson")
def as_lines(context, value):
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")


@pytest.mark.slow
def test_no_route_fails_or_answers_outside_the_specification(http, room, alert, new_key):
    checks.load_all_checks()
    wanted = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    room.post(samples("A", IN, 0, 5))
    job = ok(room.request("POST", "/rebuilds"))["id"]
    real = {"site": room.name, "zone": "z", "rule": "limit", "source": "default"}
    real |= {"job_id": job, "alert_id": alert["alert_id"]}
    # Held to one site, so that nothing it does reaches another test.
    key, statuses = new_key("admin", sites=[room.name]), set()

    def fuzz(operation):
        valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(valid | invalid)
        def run(case):
            named = case.path_parameters or {}
            named |= {name: real[name] for name in named.keys() & real}
            (case.query or {}).pop("wait", None)
            response = case.call_and_validate(str(http.base_url), headers=key, checks=wanted)
            statuses.add(response.status_code)

        run()

    schema = schemathesis.openapi.from_dict(ok(http.get("/openapi.json")))
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda o: (o.method.lower() == "delete", -len(o.path))):
        fuzz(operation)
    assert len(operations) > 80
    assert {200, 201, 202, 204, 404, 422} <= statuses
