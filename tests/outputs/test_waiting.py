"""Long polling."""

from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from json import loads
from urllib.parse import urlencode

import pytest

from tests.api import badged, ok, refused
from tests.running import ADMIN_KEY

FEED = "/v1/alerts/feed"


@contextmanager
def waiting(url, headers=None, **query):
    """Sends the request at once, and gives a function that reads its answer."""
    connection = HTTPConnection(url.removeprefix("http://"), timeout=30)
    headers = headers or {"Authorization": f"Bearer {ADMIN_KEY}"}
    connection.request("GET", f"{FEED}?{urlencode({'wait': 60, **query})}", headers=headers)
    try:
        yield lambda: loads(connection.getresponse().read())
    finally:
        connection.close()


def from_now(http, site):
    page = ok(http.get(FEED, params={"site": site.name, "since": "now"}))
    assert page["items"] == []
    return {"site": site.name, "after": page["next_cursor"]}


@pytest.mark.parametrize("by_clock", [False, True])
def test_a_cursor_for_now_skips_the_past_and_nothing_else(http, room, alert, by_clock):
    since = datetime.now(UTC).isoformat() if by_clock else "now"
    page = ok(http.get(FEED, params={"site": room.name, "since": since}))
    room.post(badged("B", 100, 20))
    later = ok(http.get(FEED, params={"site": room.name, "after": page["next_cursor"]}))
    assert (page["items"], [each["track"] for each in later["items"]]) == ([], ["B"])


def test_a_wait_that_runs_out_gives_an_empty_page_with_the_same_cursor(http, room):
    place = from_now(http, room)
    page = ok(http.get(FEED, params={**place, "wait": 0.05}))
    assert page == {"items": [], "next_cursor": place["after"], "has_more": False}


def test_what_is_there_already_is_not_waited_for(tarry, room, alert):
    with waiting(tarry.url, site=room.name) as answer:
        assert answer()["items"][0]["id"] == alert["id"]


def test_more_waiters_than_threads_or_connections_are_all_woken(tarry, http, room):
    place = from_now(http, room)
    with ExitStack() as stack:
        answers = [stack.enter_context(waiting(tarry.url, **place)) for _ in range(80)]
        from_now(http, room)
        room.post(badged("A", 0, 20))
        assert {answer()["items"][0]["track"] for answer in answers} == {"A"}


def test_a_waiter_hears_of_what_was_written_while_nothing_listened(tarry, http, room):
    with waiting(tarry.url, **from_now(http, room)) as answer:
        from_now(http, room)
        assert tarry.sql(
            """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
               WHERE datname = current_database() AND query LIKE 'LISTEN%'"""
        )
        room.post(badged("A", 0, 20))
        assert answer()["items"][0]["track"] == "A"


def test_a_key_that_is_revoked_during_a_wait_gets_nothing(tarry, http, room, new_key):
    key, place = new_key("read"), from_now(http, room)
    with waiting(tarry.url, key, **place) as answer:
        ok(http.get(FEED, params=place, headers=key))
        ok(http.delete(f"/v1/keys/{room.name}-0"))
        room.post(badged("A", 0, 20))
        assert answer()["status"] == 401


@pytest.mark.parametrize("wait", ["-1", "61", "nan", "long"])
def test_a_wait_out_of_bounds_is_refused(http, wait):
    assert refused(http.get(FEED, params={"wait": wait}), 422).startswith("wait: ")
