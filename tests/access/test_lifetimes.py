"""A key ends, and so does all that runs on it."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest
from fastapi import HTTPException
from sqlalchemy import event

from tarry.store import keys
from tarry.web.access import Keyring
from tests.api import bearer, ok, refused
from tests.outputs.test_waiting import from_now, waiting
from tests.running import eventually


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).isoformat()


def test_an_expired_key_loses_its_long_poll_its_slow_upload_and_its_webhook(
    tarry, http, site, new_key, receiver
):
    key, endpoint = new_key("admin", expires_at=in_days(1)), receiver.endpoint()
    made = ok(http.post("/v1/webhooks", json={"url": endpoint.url}, headers=key))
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


def test_a_key_cannot_make_one_that_outlives_or_outruns_it(http, site_name, new_key):
    end = in_days(2)
    key = new_key("admin", expires_at=end, rate=500)

    def make(**more):
        body = {"name": f"{site_name}-made", "scopes": ["read"], **more}
        return http.post("/v1/keys", json=body, headers=key)

    assert refused(make(), 403).startswith("expires_at")
    assert refused(make(expires_at=in_days(3)), 403).startswith("expires_at")
    assert "future" in refused(make(expires_at=in_days(-1)), 422)
    assert refused(make(expires_at=end, rate=501), 403).startswith("rate")
    made = ok(http.get("/v1/me", headers=bearer(ok(make(expires_at=end))["key"])))
    assert made["rate"] == 500
    assert datetime.fromisoformat(made["expires_at"]) == datetime.fromisoformat(end)


def test_a_flood_of_bad_keys_takes_one_connection_and_keeps_no_good_key_out(
    quiet_database, site_name
):
    with quiet_database.begin() as db:
        good, _ = keys.create(db, site_name, keys.Grant(["read"]), "test")
    keyring, in_use = Keyring(quiet_database), []

    def note(*_):
        in_use.append(quiet_database.pool.checkedout())

    async def flood():
        sent = [f"Bearer {key}" for key in (*range(6000), good)]
        return await asyncio.gather(*map(keyring.admit, sent), return_exceptions=True)

    event.listen(quiet_database, "checkout", note)
    try:
        *refusals, caller = asyncio.run(flood())
    finally:
        event.remove(quiet_database, "checkout", note)
    assert ({each.status_code for each in refusals}, caller.name) == ({401}, site_name)
    assert in_use == [1, 1]


@pytest.mark.parametrize(("rate", "admitted"), [(5, 5), (keys.MAX_RATE, 50_000)])
def test_a_key_gets_its_rate_each_second_and_saves_up_no_more(
    quiet_database, site_name, monkeypatch, rate, admitted
):
    with quiet_database.begin() as db:
        key, _ = keys.create(db, site_name, keys.Grant(["read"], rate=rate), "test")
    keyring, clock = Keyring(quiet_database), type("Clock", (), {"now": 1000.0})
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr("tarry.web.access.time", clock)

    async def burst():
        for count in range(50_000):
            try:
                await keyring.admit(f"Bearer {key}")
            except HTTPException:
                return count
        return 50_000

    for pause_s in (0, 1, 60):
        clock.now += pause_s
        assert asyncio.run(burst()) == admitted
