"""Webhooks, to a receiver that the tests run."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tarry_alerting.webhooks.attempts import Failure
from tarry_alerting.webhooks.messages import signature
from tests.api import Site, badged, ok, refused
from tests.outputs.readers import NASTY
from tests.outputs.receiver import hanging, saying
from tests.running import eventually


@pytest.fixture
def hook(http, site, receiver):
    """Makes an endpoint and a webhook to it, and returns the endpoint."""
    made = []

    def make(answer=None, **settings):
        endpoint = receiver.endpoint(answer)
        body = {"sites": [site.name], **settings, "url": endpoint.url}
        created = ok(http.post("/v1/webhooks", json=body))
        endpoint.path, endpoint.secret = f"/v1/webhooks/{created['id']}", created["secret"]
        made.append(endpoint)
        return endpoint

    yield make
    for endpoint in made:
        http.delete(endpoint.path)


def once(http, endpoint, **wanted):
    """The webhook's state, as soon as it has those values."""

    def look():
        state = ok(http.get(endpoint.path))
        return wanted.items() <= state.items() and state

    return eventually(look)


def raise_test(site):
    return ok(site.request("POST", "/alerts/test"))["alert_id"]


def test_the_signature_is_that_of_the_published_vector(published):
    vector = json.loads((published / "samples/standard-webhooks/sign_vector.json").read_bytes())
    secret, id_, timestamp, body, expected = vector.values()
    assert signature(secret, id_, int(timestamp), body.encode()) == expected


def test_each_format_arrives_signed_and_as_the_feed_has_it(http, room, alert, hook):
    endpoints = {name: hook(format=name) for name in ("json", "ocsf", "ecs", "cef")}
    bare = hook(format="cef", envelope=False, since="2020-01-01T00:00:00Z")
    raise_test(Site(http, f"{room.name}-other").put())
    room.post(badged(NASTY, 100, 20))
    for name, endpoint in endpoints.items():
        once(http, endpoint, pending=0, status="ok")
        [call] = endpoint.calls
        message = Webhook(endpoint.secret).verify(call.body, call.headers)
        records = room.items("/v1/alerts/feed", site=room.name, format=name)
        assert (message["type"], message["data"]) == ("alert.opened", records[1])
        with pytest.raises(WebhookVerificationError):
            Webhook(bare.secret).verify(call.body, call.headers)
    assert [call.body.decode() for call in bare.awaited(2)] == records


def test_the_specifications_example_is_accepted_with_an_allowed_url(http, hook):
    body = ok(http.get("/openapi.json"))["paths"]["/v1/webhooks"]["post"]["requestBody"]
    [example] = body["content"]["application/json"]["schema"]["examples"]
    assert once(http, hook(**example))["format"] == example["format"]


def test_a_failure_shows_and_the_same_message_comes_again_before_the_next(http, site, hook):
    endpoint = hook(saying(503))
    first, second = raise_test(site), raise_test(site)
    state = once(http, endpoint, status="failing", pending=2)
    assert state["error"] == "The receiver answered 503."
    endpoint.answer = saying(200)
    once(http, endpoint, status="ok", pending=0, failures=0)
    *tries, last = (call.headers["webhook-id"] for call in endpoint.calls)
    assert (len(tries) > 1, len(set(tries))) == (True, 1)
    assert (tries[0].startswith(first), last.startswith(second)) == (True, True)


def test_backoff_doubles_up_to_a_limit():
    for failures, most in [(1, 1), (2, 2), (5, 16), (10, 300), (10**6, 300)]:
        assert most / 2 <= Failure("").backoff_s(failures) <= most


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured_until_an_admin_says_now(http, site, hook, as_date):
    later = datetime.now(UTC) + timedelta(seconds=1800)
    endpoint = hook(saying(429, {"Retry-After": format_datetime(later) if as_date else "1800"}))
    raise_test(site)
    retry_at = datetime.fromisoformat(once(http, endpoint, failures=1)["retry_at"])
    assert abs(retry_at - later) < timedelta(minutes=5)
    endpoint.answer = saying(204)
    ok(http.post(f"{endpoint.path}/retry"))
    once(http, endpoint, pending=0)
    assert len(endpoint.calls) == 2


def test_a_410_disables_it_and_loses_nothing(http, site, hook):
    endpoint = hook(saying(410))
    raise_test(site)
    once(http, endpoint, status="disabled")
    raise_test(site)
    endpoint.answer = saying(204)
    ok(http.post(f"{endpoint.path}/retry"))
    once(http, endpoint, status="ok", pending=0)
    assert len(endpoint.calls) == 3


def test_a_record_that_the_receiver_refuses_holds_no_other_back(http, room, hook):
    endpoint = hook(lambda request: request.reply(403 if b"<b>" in request.body else 204))
    room.post(badged(NASTY, 0, 20))
    later = raise_test(room)
    for failures in (1, 2):  # Only to spare the test the waits.
        eventually(
            lambda n=failures: len(endpoint.calls) > 2 or once(http, endpoint)["failures"] >= n
        )
        ok(http.post(f"{endpoint.path}/retry"))
    once(http, endpoint, status="failing", pending=1, set_aside=1)
    assert any(later.encode() in call.body for call in endpoint.calls)
    endpoint.answer = saying(204)
    ok(http.post(f"{endpoint.path}/retry"))
    once(http, endpoint, status="ok", pending=0)
    assert b"<b>" in endpoint.calls[-1].body


def test_a_redirect_is_a_failure_and_is_not_followed(http, site, hook, receiver):
    elsewhere = receiver.endpoint()
    endpoint = hook(saying(307, {"Location": elsewhere.url}))
    raise_test(site)
    assert "not followed" in once(http, endpoint, status="failing")["error"]
    assert elsewhere.calls == []


def endless(request):
    request.reply(200, {"Content-Length": str(1 << 50)})
    while True:
        request.wfile.write(b"x" * 65536)


def test_receivers_that_hang_babble_or_never_finish_delay_no_other(http, site, hook):
    stuck = [hook(hanging) for _ in range(8)]
    babbling = hook(lambda request: request.wfile.write(b"\0secret\r\n\r\n"))
    well = [hook(), hook(endless)]
    for _ in range(3):
        raise_test(site)
    for endpoint in well:
        once(http, endpoint, status="ok", pending=0)
    assert "secret" not in once(http, babbling, status="failing")["error"]
    assert {len(endpoint.awaited(1)) for endpoint in stuck} == {1}


def test_the_secret_is_shown_once_and_a_deleted_webhook_is_silent(http, site, hook):
    gone, kept = hook(), hook()
    assert gone.secret not in http.get(gone.path).text + http.get("/v1/webhooks").text
    assert {gone.url, kept.url} <= {each["url"] for each in site.items("/v1/webhooks", limit=1)}
    ok(http.delete(gone.path))
    refused(http.get(gone.path), 404)
    raise_test(site)
    once(http, kept, pending=0)
    assert gone.calls == []


def test_a_key_is_held_to_its_sites(http, site, hook, new_key):
    theirs, key = hook(), new_key("admin", sites=["elsewhere"])
    body = {"url": theirs.url, "sites": [site.name]}
    refused(http.post("/v1/webhooks", json=body, headers=key), 403)
    for method, path in (("GET", ""), ("DELETE", ""), ("POST", "/retry")):
        refused(http.request(method, theirs.path + path, headers=key), 404)
    own = ok(http.post("/v1/webhooks", json={"url": theirs.url}, headers=key))
    assert [each["sites"] for each in ok(http.get("/v1/webhooks", headers=key))["items"]] == [
        ["elsewhere"]
    ]
    ok(http.delete(f"/v1/webhooks/{own['id']}", headers=key))


def test_a_url_off_the_list_or_a_misspelt_site_is_refused(http, receiver):
    off_the_list = {"url": receiver.endpoint(below="/private").url}
    assert "TARRY_WEBHOOK_TARGETS" in refused(http.post("/v1/webhooks", json=off_the_list), 422)
    misspelt = {"url": receiver.endpoint().url, "sites": ["nowhere"]}
    assert "'nowhere'" in refused(http.post("/v1/webhooks", json=misspelt), 404)
