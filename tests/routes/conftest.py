from itertools import count

import pytest

from tests.api import DAY, badged, bearer, ok, working_days


@pytest.fixture
def new_key(http, site_name):
    """Makes a key, and returns the headers that carry it."""
    numbers = count()

    def make(*scopes, **limits):
        body = {"name": f"{site_name}-{next(numbers)}", "scopes": scopes, **limits}
        return bearer(ok(http.post("/v1/keys", json=body))["key"])

    return make


@pytest.fixture
def room(site):
    """A zone that only card readers see, with a limit of 15 s on stays."""
    site.zone()
    site.rule("limit", "limit", metric="max_duration", limit=15)
    return site


@pytest.fixture
def alert(room):
    room.post(badged("A", 0, 20))
    [record] = room.feed()
    return record


@pytest.fixture
def fortnight(site):
    """A zone with days 0 to 13 as history."""
    site.zone()
    site.post(working_days(0, 13), history=True)
    return site


@pytest.fixture
def trained(fortnight):
    fortnight.train(0, 13)
    return fortnight


@pytest.fixture
def long_stay():
    """Ten minutes, an hour into the first morning after training."""
    return badged("lingerer", 14 * DAY + 3600, 600)
