"""Who may call what."""

import re
from base64 import b64encode
from urllib.parse import quote
from uuid import uuid4

import pytest

from tests.api import IN, bearer, event, ok, refused, samples

SCOPES = ("ingest", "read", "triage", "admin")
ADMINS_OWN = ("/changes", "/roster", "/erasures")


def scope_of(method, path):
    """Stated here apart from the routes, so that a slip in a signature is seen."""
    if method == "post" and ("/positions" in path or "/events" in path):
        return "ingest"
    if path.startswith(("/v1/keys", "/v1/webhooks", "/v1/audit")) or path.endswith(ADMINS_OWN):
        return "admin"
    if method == "get":
        return "read"
    return "triage" if "/silences" in path or path.startswith("/v1/alerts/") else "admin"


@pytest.fixture(scope="module")
def routes(http):
    paths = ok(http.get("/openapi.json"))["paths"]
    found = [(method, path) for path in paths if path.startswith("/v1/") for method in paths[path]]
    assert len(found) > 40
    return found


def filled(path, **values):
    def value(match):
        default = uuid4() if match[1].endswith("_id") else 1
        return str(values.get(match[1], default))

    return re.sub(r"{(\w+)}", value, path)


def basic(credentials):
    return f"Basic {b64encode(credentials).decode()}"


@pytest.mark.parametrize("authorization", [None, "Bearer guess", "Basic key-of-the-tests"])
def test_no_route_answers_without_a_valid_key(http, routes, authorization):
    for method, path in routes:
        request = http.build_request(method, filled(path))
        del request.headers["Authorization"]
        if authorization:
            request.headers["Authorization"] = authorization
        response = http.send(request)
        assert "Bearer KEY" in refused(response, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("credentials", [b"key-of-the-tests", b"key-of-the-tests:", b"a:\xff"])
def test_only_a_basic_password_is_taken_for_a_key(http, credentials):
    refused(http.get("/v1/sites", headers={"Authorization": basic(credentials)}), 401)


@pytest.mark.parametrize("mark", [{"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}])
def test_a_basic_password_changes_things_unless_a_browser_sends_it(http, site, mark):
    path, auth = f"{site.path}/alerts/test", ("anyone", "key-of-the-tests")
    assert "Bearer" in refused(http.post(path, auth=auth, headers=mark), 403)
    assert ok(http.get(f"{site.path}/alerts", auth=auth, headers=mark))["items"] == []
    ok(http.post(path, auth=auth))
    ok(http.post(path, headers=mark))
    assert len(site.feed()) == 2


@pytest.mark.parametrize("scope", SCOPES[:3])
def test_a_scope_opens_its_own_routes_and_no_other(http, site, routes, new_key, scope):
    key = new_key(scope)
    for method, path in routes:
        response = http.request(method, filled(path, site=site.name), headers=key)
        if scope_of(method, path) == scope:
            assert response.status_code in (200, 404, 422), (method, path)
        else:
            assert f"scope {scope_of(method, path)}" in refused(response, 403)


def test_the_admin_of_one_site_reaches_nothing_of_another(http, room, alert, routes, new_key):
    key = new_key("admin", sites=["elsewhere"])
    job = ok(room.request("POST", "/rebuilds"))["id"]
    theirs = {"site": room.name, "alert_id": alert["alert_id"], "job_id": job, "name": "admin"}
    for method, path in routes:
        if "{" in path:
            body = {"verdict": True} if path.endswith("/close") else None
            response = http.request(method, filled(path, **theirs), json=body, headers=key)
            refused(response, 403 if "{site}" in path else 404)
    refused(http.get("/v1/alerts/feed", params={"site": room.name}, headers=key), 403)
    assert ok(http.get("/v1/alerts/feed", headers=key))["items"] == []
    assert ok(http.get("/v1/sites", headers=key))["items"] == []
    assert {tuple(each["sites"]) for each in ok(http.get("/v1/keys", headers=key))["items"]} == {
        ("elsewhere",)
    }


def test_a_key_for_one_site_pulls_only_that_sites_feed(http, room, alert, new_key):
    key = new_key("read", sites=[room.name])
    assert ok(http.get("/v1/alerts/feed", headers=key))["items"] == [alert]


@pytest.mark.parametrize("wider", [{}, {"sites": ["a", "b"], "source": "door"}, {"sites": ["a"]}])
def test_a_key_cannot_make_one_that_reaches_further(http, new_key, wider):
    key = new_key("admin", sites=["a"], source="door")
    body = {"name": uuid4().hex, "scopes": ["ingest"], **wider}
    assert "cannot give more" in refused(http.post("/v1/keys", json=body, headers=key), 403)


def test_a_key_cannot_revoke_one_that_reaches_further(http, site_name, new_key):
    bound = new_key("admin", source="door")
    new_key("ingest")
    refused(http.delete(f"/v1/keys/{site_name}-1", headers=bound), 404)
    assert {key["source"] for key in ok(http.get("/v1/keys", headers=bound))["items"]} == {"door"}


def test_a_url_that_one_key_has_posted_to_is_still_closed_to_others(http, room, new_key):
    url = f"{room.path}/positions?source=door&history=true"
    for _ in range(2):
        ok(http.post(url, json=[]))
        refused(http.post(f"{url}&sorce=door", json=[]), 422)
    others = [
        new_key("read"),
        new_key("ingest"),
        new_key("admin", sites=["elsewhere"]),
        new_key("admin", source="window"),
    ]
    for key in others:
        refused(http.post(url, json=[], headers=key), 403)


def test_a_key_bound_to_a_source_posts_as_that_source_alone(http, room, new_key):
    key, rows = new_key("ingest", source="door"), [event("A", 0, "touch")]
    other = http.post(f"{room.path}/events?source=gate", json=rows, headers=key)
    assert "only post as door" in refused(other, 403)
    ok(http.post(f"{room.path}/events", json=rows, headers=key))
    assert [visit["source"] for visit in room.visits()] == ["door"]


def test_history_needs_admin_since_it_never_raises_an_alert(http, site, new_key):
    url, rows = f"{site.usual().path}/positions?history=true", samples("A", IN, 0, 30)
    assert "admin" in refused(http.post(url, json=rows, headers=new_key("ingest")), 403)
    assert ok(http.post(url, json=rows, headers=new_key("admin")))["accepted"] == 31
    assert site.feed() == []


def test_a_key_is_shown_once_and_stops_working_when_deleted(http, site, tarry):
    name = f"SIEM at {site.name}"
    body, path = {"name": name, "scopes": ["read"]}, f"/v1/keys/{quote(name)}"
    made = ok(http.post("/v1/keys", json=body))
    secret = made.pop("key")
    assert ok(http.get(path)) == made
    assert made in site.items("/v1/keys", limit=3)
    assert secret not in str(tarry.sql("SELECT * FROM keys"))
    assert "already" in refused(http.post("/v1/keys", json=body), 409)

    ok(http.get(site.path, headers=bearer(secret)))
    ok(http.delete(path))
    refused(http.get(site.path, headers=bearer(secret)), 401)
    refused(http.get(path), 404)
    ok(http.post("/v1/keys", json=body))
    refused(http.get(site.path, headers=bearer(secret)), 401)


@pytest.mark.parametrize("name", [".", "..", "a/b", ""])
def test_no_key_gets_a_name_that_no_url_could_revoke(http, name):
    response = http.post("/v1/keys", json={"name": name, "scopes": ["read"]})
    assert refused(response, 422).startswith("name: ")
