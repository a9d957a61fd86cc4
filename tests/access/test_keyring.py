"""What a key may hand on, and what checking keys costs."""

import asyncio
from datetime import datetime

import pytest
from fastapi import HTTPException
from sqlalchemy import event

from tarry.store import keys
from tarry.web.access import Keyring
from tests.api import bearer, ok, refused
from tests.outputs.test_key_ends import in_days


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
