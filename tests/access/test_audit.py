"""The audit trail."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.api import DAY, Site, at, badged, bearer, day, ok, refused, working_days
from tests.routes.test_keys import filled

ELSEWHERE = {"name_cluster"}
"""It needs a trained scene. It is a job request like the others, and its job adds a `naming`."""


def trail(http, headers=None, **query):
    return ok(http.get("/v1/audit", params=query, headers=headers))["items"]


@pytest.fixture
def webhook(tarry, http, site):
    """The settings of one that will have nothing to send."""
    quiet = Site(http, f"{site.name}-quiet").put()
    url = f"{tarry.environment['TARRY_WEBHOOK_TARGETS']}?token=hunter2"
    return {"url": url, "sites": [quiet.name]}


def changing_routes(http):
    """In an order in which each finds what it needs. Events are not changes: they are the log."""
    found = [
        (method, path, operation)
        for path, operations in ok(http.get("/openapi.json"))["paths"].items()
        for method, operation in operations.items()
        if method != "get" and "ingestion" not in operation["tags"]
    ]

    def turn(route):
        method, path, _ = route
        return (1, -len(path)) if method == "delete" else (0, "{webhook_id}" in path)

    return sorted(found, key=turn)


def example(operation):
    content = operation.get("requestBody", {}).get("content", {}).get("application/json")
    return content and content["schema"]["examples"][0]


def test_every_route_that_changes_anything_leaves_a_record(http, site, new_key, webhook):
    for zone in ("printer", "server-room", "vault"):
        site.zone(zone, learn=False)
    site.rule("limit", "limit", "vault", metric="max_duration", limit=15)
    site.rule("paper", "baseline", "printer", metric="visits", method="mean_sigma", alpha=3)
    site.post(working_days(-28, -26, "printer"), history=True)
    site.post(badged("A", -DAY, 20, "vault"))
    job = ok(site.request("POST", "/trainings", {"from": day(-28), "to": day(-26)}))["id"]
    site.result(job)
    named = {"site": site.name, "zone": "drawn", "rule": "paper", "job_id": job}
    named |= {"alert_id": site.feed()[0]["alert_id"], "name": f"{site.name}-made"}
    own = {
        "create_key": {"name": named["name"]},
        "create_webhook": webhook,
    }
    key, actor, seen = new_key("admin"), f"{site.name}-0", 0

    for method, path, operation in changing_routes(http):
        name, body = operation["operationId"], example(operation)
        if name in ELSEWHERE:
            continue
        url = filled(path, **named | ({"rule": "made"} if name == "put_rule" else {}))
        body = body | own[name] if name in own else body
        answer = ok(http.request(method, url, json=body, headers=key))
        if name in ("create_webhook", "create_silence"):
            named[f"{name.removeprefix('create_')}_id"] = answer["id"]
        records = trail(http, actor=actor)
        assert len(records) > seen, f"{name} left no record"
        seen = len(records)
        assert records[0]["site"] == (None if "key" in name or "webhook" in name else site.name)

    assert trail(http, site=site.name, kind="site", limit=1)[0]["settings"] is None
    [training] = trail(http, site=site.name, name="request_training", actor=actor)
    assert training["settings"]["body"]["exclude"] == ["2026-02-07"]


def test_it_holds_no_secret_and_no_persons_id(http, site, webhook):
    key = ok(http.post("/v1/keys", json={"name": site.name, "scopes": ["read"]}))["key"]
    webhook = ok(http.post("/v1/webhooks", json=webhook | {"sites": [site.name]}))
    ok(http.delete(f"/v1/webhooks/{webhook['id']}"))
    ok(site.request("PUT", "/roster", {"classes": {"badge-77": "guard"}}))
    silence = {"until": at(1e9), "track": "badge-77", "comment": "It is badge-77."}
    ok(site.request("POST", "/silences", silence))
    records = trail(http, site=site.name, limit=5)
    assert [each["kind"] for each in records] == ["silence", "roster", "webhook", "webhook", "key"]
    for private in (key, webhook["secret"], "hunter2", "/hooks", "badge-77"):
        assert private not in json.dumps(records)


def test_what_is_refused_or_changes_nothing_leaves_no_record(http, site):
    before = trail(http, site=site.name)
    site.put()
    refused(site.request("POST", "/backtests", {"from": day(0), "to": day(0), "zone": "no"}), 422)
    refused(site.request("DELETE", "/zones/no"), 404)
    assert trail(http, site=site.name) == before


def test_a_request_that_cannot_be_recorded_is_not_done(tarry, http, site):
    tarry.sql(f"ALTER TABLE changes ADD CONSTRAINT no CHECK (site <> '{site.name}') NOT VALID")
    try:
        refused(site.request("POST", "/backtests", {"from": day(0), "to": day(0)}), 500)
    finally:
        tarry.sql("ALTER TABLE changes DROP CONSTRAINT no")
    assert site.items("/jobs") == []


def test_requests_at_the_same_time_each_get_a_record(http, site):
    def ask(_):
        return ok(site.request("POST", "/backtests", {"from": day(0), "to": day(0)}))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(ask, range(6)))
    versions = [each["version"] for each in trail(http, site=site.name, kind="request")]
    assert versions == [6, 5, 4, 3, 2, 1]


def test_a_key_for_one_site_sees_only_what_stays_within_it(http, site, new_key):
    key = new_key("admin", sites=[site.name])
    new_key("read", sites=[site.name], source="door")
    new_key("read", sites=[site.name, "other"])
    new_key("read")
    for number in (1, 2, 3):
        ok(http.delete(f"/v1/keys/{quote(site.name)}-{number}"))
    ok(http.delete(site.path))
    seen = [(each["name"].removeprefix(site.name), each["version"]) for each in trail(http, key)]
    assert seen == [("", 2), ("-1", 2), ("-1", 1), ("-0", 1), ("", 1)]
    refused(http.get("/v1/audit", params={"site": "other"}, headers=key), 403)

    body = {"name": site.name, "scopes": ["admin"], "sites": [site.name], "source": "gate"}
    bound = bearer(ok(http.post("/v1/keys", json=body))["key"])
    assert [each["name"] for each in trail(http, bound, kind="key")] == [site.name]


@pytest.mark.parametrize("limit", [1, 1000])
def test_it_is_paged_newest_first_and_filtered_by_time(http, site, limit):
    for name in "abc":
        site.zone(name)
    records = site.items("/v1/audit", site=site.name, kind="zone", limit=limit)
    assert [each["name"] for each in records] == ["c", "b", "a"]
    between = {"from": records[1]["time"], "to": records[0]["time"]}
    assert trail(http, site=site.name, **between) == [records[1]]
