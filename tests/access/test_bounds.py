"""Past each stated limit comes a refusal that names it."""

import asyncio
import socket

import polars as pl
import pytest
import uvicorn

from tarry.domain.errors import TooLarge
from tarry.domain.sites import SiteSettings
from tarry.projection import limits
from tarry.projection.writer import Writer
from tarry.store import keys, sites, webhooks
from tarry.store.database import connect
from tarry.web.protocol import MAX_HEAD_BYTES, BoundedHttp
from tarry.web.swelling import MAX_VALUES
from tarry_alerting.silences import MAX_SILENCES
from tests.api import IN, SQUARE, at, ok, refused, samples

SECOND = 1_000_000


def test_a_slow_key_is_told_to_wait_and_slows_no_other(http, new_key):
    key = new_key("read", rate=1)
    refusal = next(r for _ in range(99) if (r := http.get("/v1/me", headers=key)).is_error)
    assert "1 requests a second" in refused(refusal, 429)
    assert refusal.headers["Retry-After"] == "1"
    ok(http.get("/v1/me"))


def test_a_body_of_too_many_values_is_refused_unparsed_unless_it_is_events(site):
    assert "50,000 values" in refused(site.request("PUT", "", [0] * (MAX_VALUES + 1)), 413)
    row = samples("A", IN, 0)
    assert site.post(row * (MAX_VALUES // 4))["accepted"] == 1
    ok(site.request("PUT", "/roster", {"classes": dict.fromkeys(range(100_000), "staff")}))


@pytest.mark.parametrize(
    ("path", "value", "count"), [("/positions/axis", {}, 600_000), ("/events", 0, 2_500_002)]
)
def test_events_that_would_swell_in_memory_are_refused_unparsed(site, path, value, count):
    assert "objects and arrays" in refused(site.request("POST", path, [value] * count), 413)


@pytest.mark.parametrize(
    ("method", "path", "body", "said"),
    [
        ("PUT", "/zones/z", {"polygon": [[n, n * n] for n in range(1001)]}, "at most 1000"),
        ("PUT", "/zones/z", {"polygon": SQUARE, "holes": [SQUARE] * 101}, "at most 100"),
        ("PUT", f"/zones/{'z' * 65}", {}, "up to 64"),
        ("POST", "/positions", samples("A" * 129, IN, 0), "128"),
        ("POST", "/backtests", {"from": "2020-01-01", "to": "2026-01-01"}, "1100 days"),
    ],
    ids=["vertices", "holes", "name", "id", "days"],
)
def test_a_limit_on_one_request(site, method, path, body, said):
    assert said in refused(site.request(method, path, body), 422)


def test_a_table_of_endless_columns_is_refused(http, site):
    table = b"track,time,x,y" + b"," * 600_000 + b"\n"
    answer = http.post(
        f"{site.path}/positions", content=table, headers={"Content-Type": "text/csv"}
    )
    assert "256 KiB" in refused(answer, 413)


def test_headers_without_end_are_cut_off():
    async def app(scope, receive, send):
        raise AssertionError("the request got through")

    async def answer_to(request):
        config = uvicorn.Config(app, log_config=None)
        ours, theirs = socket.socketpair()
        protocol = BoundedHttp(config, uvicorn.server.ServerState(), {})
        await asyncio.get_running_loop().connect_accepted_socket(lambda: protocol, theirs)
        protocol.data_received(request)
        await asyncio.sleep(0)
        with ours:
            return ours.recv(1000, socket.MSG_DONTWAIT)

    assert b"1 MiB" in asyncio.run(answer_to(b"GET / HTTP/1.1\r\nX: " + b"a" * MAX_HEAD_BYTES))


def test_silences_are_limited(tarry, site):
    tarry.sql(
        """INSERT INTO silences (id, site_id, start, "end", comment, actor)
           SELECT gen_random_uuid(), id, now(), now() + '1 year', '', ''
           FROM sites, generate_series(1, %s) WHERE name = %s""",
        MAX_SILENCES,
        site.name,
    )
    assert "1,000 silences" in refused(site.request("POST", "/silences", {"until": at(1e9)}), 413)


def test_keys_and_webhooks_are_limited(quiet_database, monkeypatch):
    monkeypatch.setattr(keys, "MAX_KEYS", 0)
    monkeypatch.setattr(webhooks, "MAX_WEBHOOKS", 0)
    with quiet_database.begin() as db:
        with pytest.raises(TooLarge, match="0 keys"):
            keys.create(db, "more", keys.Grant(["read"]), "test")
        with pytest.raises(TooLarge, match="0 webhooks"):
            webhooks.add(db)


def test_deleting_a_source_makes_room_for_another(writer, site_name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SOURCES", 2)
    with writer.engine.begin() as db:
        sites.create(db, site_name, SiteSettings(), "test")
    with writer.writing(site_name) as write:
        first, _ = write.source("a", live=False), write.source("b", live=False)
        with pytest.raises(TooLarge, match="can have 2"):
            limits.check_new_source(write.memory.sources)
        first.deleted = True
        limits.check_new_source(write.memory.sources)


def test_only_new_tracks_that_last_count_against_the_live_ones(tarry, site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LIVE_TRACKS", 10)
    site.zone(polygon=SQUARE)
    site.post([row for n in range(8) for row in samples(f"in-{n}", IN, 0)])
    engine = connect(tarry.database_url)
    with Writer(engine).writing(site.name) as write:
        source = write.memory.sources["default"]
        write.memory.tracks.update({(source.id, f"in-{n}"): None for n in range(8)})

        def check(names, apart_s=0):
            times = [n * apart_s * SECOND for n in range(len(names))]
            rows = pl.DataFrame({"track": names, "time": times})
            limits.check_live_tracks(write.db, write.memory, source, rows)

        new = [f"new-{n}" for n in range(100)]
        check([f"in-{n}" for n in range(8)] * 5 + new[:2])
        check(new, apart_s=60)
        with pytest.raises(TooLarge, match="would make 11"):
            check(new[:3])
        write.memory.tracks.clear()
    engine.dispose()
