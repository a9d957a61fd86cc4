"""With the database away or too slow, clients are told to come back, and nothing piles up."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice
from uuid import uuid4

import httpx
import pytest

from tarry.environment import Environment
from tarry.web import gate
from tarry.web.gate import MAX_BYTES_IN_FLIGHT
from tarry_cli.processes import create_app
from tests.api import IN, bearer, ok, refused, samples, stay
from tests.monitoring.watching import Scrape
from tests.running import answers, eventually
from tests.stack.processes import survivors

HEAVY_BYTES = 8 << 20
FITTING = MAX_BYTES_IN_FLIGHT // HEAVY_BYTES - 1
# Padding takes memory but no time, which keeps these tests light.
HEAVY = json.dumps(samples("P", IN, 0)).encode().ljust(HEAVY_BYTES)


def post_heavy(site):
    headers = {"Content-Type": "application/json"}
    return site.http.post(f"{site.path}/positions", content=HEAVY, headers=headers)


def assert_told_to_retry(answer, status):
    refused(answer, status)
    assert int(answer.headers["Retry-After"]) > 0


def every_route(site):
    for path, operations in ok(site.http.get("/openapi.json"))["paths"].items():
        path = re.sub(r"{\w+}", str(uuid4()), path.replace("{site}", site.name))
        if path != "/healthz":
            yield from ((method, path) for method in operations)


@pytest.mark.parametrize("outage", ["killed", "frozen"])
def test_without_postgres_every_route_answers_503_and_all_is_well_afterwards(rig, site, outage):
    routes, api = list(every_route(site)), rig.process("api")
    site.usual().post(stay("P", 0, 20))
    with getattr(rig, outage)("postgres"), ThreadPoolExecutor(10) as threads:
        # The key is still remembered, so these get as far as the database.
        writes = threads.map(
            site.request, ["POST"] * 5, ["/positions"] * 5, [stay("Q", 50, 20)] * 5
        )
        reads = threads.map(site.request, ["GET"] * 5, ["/visits"] * 5)
        for answer in [*writes, *reads]:
            assert_told_to_retry(answer, 503)
        # Until the key is forgotten, a bad body is refused as such.
        eventually(lambda: site.request("PUT", "", []).status_code == 503)
        for method, path in routes:
            assert_told_to_retry(site.http.request(method, path), 503)
        assert site.http.get("/healthz").is_success

    assert rig.process("api") == api
    site.post(stay("Q", 50, 20))
    assert site.raised() == [(16, "P"), (66, "Q")]
    assert len(site.backtest(0, 0)) == 2


def test_with_the_queue_full_the_rest_get_429_and_those_in_it_are_stored(rig, site):
    api = rig.process("api")
    before = api.memory_info().rss
    with ThreadPoolExecutor(40) as threads:
        with rig.holding("SELECT FROM site_states FOR UPDATE"):
            posts = [threads.submit(post_heavy, site) for _ in range(40)]
            for post in islice(as_completed(posts), 40 - FITTING):
                assert_told_to_retry(post.result(), 429)
            assert api.memory_info().rss - before < 4 * MAX_BYTES_IN_FLIGHT
        assert sum(post.result().is_success for post in posts) == FITTING
    assert ok(post_heavy(site))["duplicates"] == 1


def test_requests_that_fail_in_the_database_do_not_stay_in_memory(rig, site):
    api = rig.process("api")
    ok(post_heavy(site))
    before = api.memory_info().rss
    rig.sql("""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER fail BEFORE UPDATE ON site_states EXECUTE FUNCTION fail()""")
    try:
        for _ in range(60):
            assert_told_to_retry(post_heavy(site), 503)
            assert api.memory_info().rss - before < 4 * MAX_BYTES_IN_FLIGHT
    finally:
        rig.sql("DROP FUNCTION fail CASCADE")
    eventually(lambda: post_heavy(site).is_success)


def test_a_body_that_stops_arriving_gives_up_its_room_in_the_queue(rig, site, monkeypatch):
    monkeypatch.setattr(gate, "MAX_PAUSE_S", 0.05)
    app = create_app("ingestion", Environment(database_url=rig.database_url))
    headers = {**site.http.headers, "Content-Length": str(HEAVY_BYTES)}

    async def stalling():
        yield b"["
        await asyncio.Event().wait()

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            url = f"{rig.url}{site.path}/positions"
            return await client.post(url, content=stalling(), headers=headers)

    for _ in range(FITTING + 1):
        refused(asyncio.run(post()), 408)
    app.state.writer.engine.dispose()


def test_without_postgres_metrics_go_on_for_a_key_that_was_scraping(rig, site):
    site.post(samples("P", IN, 0))
    assert site.name in Scrape(site.http).text
    with rig.killed("postgres"):
        eventually(lambda: site.request("PUT", "", []).status_code == 503)
        scrape = Scrape(site.http)
        assert "tarry_database_up 0" in scrape.text
        assert scrape("requests_total", status="503") > 0
        assert site.name not in scrape.text
        assert_told_to_retry(site.http.get("/metrics", headers=bearer("another")), 503)


def test_a_service_that_is_told_to_stop_finishes_what_it_has_accepted(rig, site):
    api = rig.process("api")
    with ThreadPoolExecutor() as threads:
        with rig.holding("SELECT FROM site_states FOR UPDATE"):
            posts = [threads.submit(site.post, samples(track, IN, 0)) for track in "ABC"]
            eventually(lambda: Scrape(site.http)("requests_open") == len(posts) + 1)
            api.terminate()
            eventually(lambda: not answers(rig.url))
        assert [post.result()["accepted"] for post in posts] == [1, 1, 1]
    eventually(lambda: not survivors([api]) and answers(rig.url))


@pytest.mark.slow
def test_what_a_stopping_service_cannot_finish_in_time_is_to_be_sent_again(rig, site):
    api = rig.process("api")
    with ThreadPoolExecutor() as threads, rig.holding("SELECT FROM site_states FOR UPDATE"):
        post = threads.submit(site.request, "POST", "/positions", samples("P", IN, 0))
        eventually(lambda: Scrape(site.http)("requests_open") == 2)
        api.terminate()
        assert_told_to_retry(post.result(), 503)
        eventually(lambda: not survivors([api]))
    eventually(lambda: answers(rig.url))
    assert site.post(samples("P", IN, 0))["accepted"] == 1
