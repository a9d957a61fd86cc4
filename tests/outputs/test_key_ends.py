"""A key ends, and so does all that runs on it."""

import json
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import httpx
import pytest

from tests.api import ok, refused
from tests.outputs.test_waiting import from_now, waiting
from tests.running import eventually


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).isoformat()


def test_an_expired_key_loses_its_long_poll_its_slow_upload_and_its_webhook(
    tarry, http, site, new_key, receiver
):
    key, endpoint = new_key("admin", expires_at=in_days(1)), receiver.endpoint()
    made = ok(
        http.post("/v1/webhooks", json={"url": endpoint.url, "sites": [site.name]}, headers=key)
    )
    body = json.dumps({"budget": 9}).encode()
    upload = HTTPConnection(tarry.url.removeprefix("http://"), timeout=30)
    headers = key | {"Content-Type": "application/json", "Content-Length": str(len(body))}
    upload.request("PUT", site.path, body[:5], headers)
    with waiting(tarry.url, key, **from_now(http, site)) as answer:
        ok(http.get("/v1/me", headers=key))
        tarry.sql("UPDATE keys SET expires_at = now() WHERE name = %s", f"{site.name}-0")
        assert answer()["status"] == 401
    upload.send(body[5:])
    assert upload.getresponse().status == 401
    upload.close()
    assert "expired" in refused(http.get("/v1/me", headers=key), 401)
    assert ok(http.get(f"/v1/keys/{site.name}-0"))["expires_at"]
    assert ok(http.get(f"/v1/webhooks/{made['id']}"))["status"] == "suspended"
    ok(http.delete(f"/v1/webhooks/{made['id']}"))


def test_a_revoked_keys_webhook_waits_for_another_to_take_it_over(
    tarry, http, site, new_key, receiver
):
    endpoint, witness = receiver.endpoint(), receiver.endpoint()
    body = {"url": endpoint.url, "sites": [site.name]}
    made = ok(http.post("/v1/webhooks", json=body, headers=new_key("admin")))
    path = f"/v1/webhooks/{made['id']}"
    ok(site.request("POST", "/alerts/test"))
    eventually(lambda: ok(http.get(path))["delivered_at"])

    ok(http.delete(f"/v1/keys/{site.name}-0"))
    other = ok(http.post("/v1/webhooks", json=body | {"url": witness.url, "since": in_days(-1)}))
    witness.awaited(1)  # So the dispatcher has looked since.
    ok(site.request("POST", "/alerts/test"))
    witness.awaited(2)
    state = ok(http.get(path))
    assert (state["status"], state["pending"], len(endpoint.calls)) == ("suspended", 1, 1)

    assert ok(http.post(f"{path}/retry"))["actor"] == "admin"
    endpoint.awaited(2)
    for each in (made, other):
        ok(http.delete(f"/v1/webhooks/{each['id']}"))


def test_a_download_breaks_off_when_its_key_is_revoked(http, room, new_key):
    query = {"metric": "visits", "width": 60, "format": "csv"}
    query |= {"from": "2010-01-01T00:00:00Z", "to": "2026-01-01T00:00:00Z"}
    path, key = f"{room.path}/zones/z/metrics", new_key("read")
    with http.stream("GET", path, params=query, headers=key) as download:
        ok(http.delete(f"/v1/keys/{room.name}-0"))
        with pytest.raises(httpx.RemoteProtocolError):
            download.read()
