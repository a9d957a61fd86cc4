"""Movement models, which learn from positions and show some of them."""

import pytest

from tests.api import ok
from tests.movement.scenes import days
from tests.movement.test_rule import QUICK, date, rows, state, teach, training
from tests.privacy.traces import erase


def typical(site):
    return [path for cluster in site.items("/movement/clusters") for path in cluster["tracks"]]


@pytest.mark.slow
def test_a_model_outlives_its_positions_but_not_an_erased_tracks_path(site):
    ok(site.request("PUT", "/rules/moves", QUICK))
    teach(site, count=2)
    assert training(site)["status"] == "succeeded"
    drawn, active = typical(site), state(site)
    posted = rows(*days(0, 1, 60), *days(1, 1, 60))
    owner = next(r["track"] for r in posted if [round(r["x"], 2), round(r["y"], 2)] == drawn[0][1])

    erase(site, source="default", track=owner)
    assert drawn[0] not in typical(site)
    assert len(typical(site)) >= len(drawn) - 2

    site.put(retention_days=1).result(site.items("/jobs", kind="retention")[0]["id"])
    ok(site.request("PUT", "/rules/moves", QUICK | {"clusters": 7}))
    refit = site.result(site.items("/jobs", kind="refit")[0]["id"])
    assert (refit["trained"], list(refit["skipped"])) == ({}, ["moves"])
    assert state(site)[::2] == active[::2]
    assert "retention has dropped" in training(site)["error"]
    assert "moves" in site.run("backtests", {"from": date(0), "to": date(1)})["skipped"]

    erase(site, source="default", track=posted[0]["track"])
    assert typical(site) == []
