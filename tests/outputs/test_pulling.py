"""Small clients that page as the SIEMs' own pollers do."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tarry.domain.alerts import Alert, Record
from tarry.domain.incidents import Finding
from tarry.store import feed
from tarry.store.database import connect
from tests.api import ok, refused
from tests.running import ADMIN_KEY, eventually

FEED = "/v1/alerts/feed"


def next_link(response):
    [header] = response.headers.get_list("link")
    return re.fullmatch(r'<(http://[^,<>\s]+)>; rel="next"', header)[1]


def dotnet_now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}0"


def okta_style(http, site):
    """Follows links until an empty array, and starts each poll with `since` again."""
    url = f"{FEED}?site={site}&shape=array&limit=2"
    while True:
        items, response = [], http.get(f"{url}&since=2020-01-01T00:00:00Z")
        while page := ok(response):
            items += page
            response = http.get(url := next_link(response))
        yield items


def by_token(http, site):
    """Keeps the cursor from the body, sends an empty one at first, and stops on the flag."""
    after = ""
    while True:
        items, has_more = [], True
        while has_more:
            query = {"site": site, "limit": 2, "after": after}
            page = ok(http.get(FEED, params=query, auth=("siem", ADMIN_KEY)))
            items, after, has_more = items + page["items"], page["next_cursor"], page["has_more"]
        yield items


def by_bookmark(http, site):
    """Reads one page a run, and adds `limit` to the link that it saved."""
    url = f"{FEED}?site={site}"
    while True:
        response = http.get(f"{url}&limit=5")
        url = next_link(response)
        yield ok(response)["items"]


def by_window(http, site):
    """Asks for one stretch of time after another, and follows links until there is none."""
    since = "2020-01-01T00:00:00.0000000"
    while True:
        until = dotnet_now()
        response = http.get(FEED, params={"site": site, "since": since, "until": until, "limit": 2})
        items, since = ok(response)["items"], until
        while "link" in response.headers:
            response = http.get(next_link(response))
            items += ok(response)["items"]
        yield items


@pytest.mark.parametrize("style", [okta_style, by_token, by_bookmark, by_window])
def test_each_style_gets_every_record_once(http, site, style):
    polls = style(http, site.name)
    for count in (0, 5, 0, 2, 1):
        raised = [ok(site.request("POST", "/alerts/test"))["alert_id"] for _ in range(count)]
        assert [record["alert_id"] for record in next(polls)] == raised


def test_a_window_waits_for_a_record_that_is_dated_in_it_but_not_yet_committed(tarry, http, site):
    [(site_id,)] = tarry.sql("SELECT id FROM sites WHERE name = %s", site.name)
    finding = Finding(time=0, severity="low", message="Slow.", rule="slow")
    record = Record("opened", Alert("00000000-0000-4000-8000-000000000001", finding))
    engine = connect(tarry.database_url)
    with ThreadPoolExecutor() as pool, engine.begin() as db:
        feed.publish(db, site_id, site.name, [record])
        asking = pool.submit(next, by_window(http, site.name))
        eventually(lambda: asking.done() or tarry.sql("SELECT pid FROM pg_locks WHERE NOT granted"))
    engine.dispose()
    assert [each["rule"] for each in asking.result()] == ["slow"]


def test_since_is_inclusive_and_until_exclusive_on_storage_time(site):
    for _ in range(3):
        ok(site.request("POST", "/alerts/test"))
    _, second, third = site.feed()
    between = {"since": second["stored_at"], "until": third["stored_at"]}
    assert site.items(FEED, site=site.name, **between) == [second]


def test_lines_hold_one_record_each(http, room, alert):
    def lines(format_):
        response = http.get(FEED, params={"site": room.name, "shape": "lines", "format": format_})
        assert http.get(next_link(response)).text == ""
        return response.text.splitlines()

    assert list(map(json.loads, lines("json"))) == [alert]
    assert lines("cef") == room.items(FEED, site=room.name, format="cef")


@pytest.mark.parametrize(
    "query",
    ["since=2026", "until=soon", "shape=round", "since=2026-01-02T00:00&until=2026-01-01T00:00"],
)
def test_a_bad_parameter_is_named(http, query):
    assert refused(http.get(f"{FEED}?{query}"), 422).startswith(query.partition("=")[0] + ": ")
