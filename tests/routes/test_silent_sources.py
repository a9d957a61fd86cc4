"""Silences cover the alert of a source that has stopped posting."""

import pytest

from tests.api import ok
from tests.running import eventually


def silence(site, **named):
    return ok(site.request("POST", "/silences", {"until": "2100-01-01T00:00:00Z", **named}))["id"]


def actions(site):
    return [record["action"] for record in site.feed() if record["rule"] == ":silent-source"]


def falls_silent(site):
    site.source("camera", heartbeat=0.1)
    eventually(lambda: ok(site.request("GET", "/sources/camera"))["state"]["silent"])


@pytest.mark.parametrize("named", [{}, {"rule": ":silent-source"}])
def test_a_silenced_source_is_raised_only_if_it_outlasts_the_silence(site, named):
    silence_id = silence(site, **named)
    falls_silent(site)
    site.post([], source="camera")
    eventually(lambda: len(site.items("/alerts", status="silenced")) == 2)
    assert actions(site) == []
    ok(site.request("DELETE", f"/silences/{silence_id}"))
    assert actions(site) == ["opened"]


def test_a_silence_of_one_zone_does_not_cover_it(site):
    site.zone()
    silence(site, zone="z")
    falls_silent(site)
    assert actions(site) == ["opened"]
