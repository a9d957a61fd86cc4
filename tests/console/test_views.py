"""The reads that the console draws: tracks, occupancy, heat maps, curves and trial budgets."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tarry.domain.heat import CELLS_A_SIDE, Sample, heat
from tests.api import (
    DAY,
    IN,
    OUT,
    SQUARE,
    Site,
    at,
    badged,
    bearer,
    day,
    event,
    ok,
    refused,
    samples,
    seconds,
    stay,
    working_days,
)


def get(site, path, **query):
    return ok(site.request("GET", path, **query))


def in_view(site, **query):
    return {each["track"]: each["path"][-1][1:] for each in get(site, "/tracks", **query)["items"]}


def test_a_key_can_ask_what_it_may_do(http, make_key):
    made = make_key("triage", "read", sites=["hq"])
    me = ok(http.get("/v1/me", headers=bearer(made["key"])))
    assert (me["name"], me["scopes"], me["sites"]) == (made["name"], ["read", "triage"], ["hq"])


def test_tracks_are_those_of_this_site_just_before_the_moment_or_its_newest_event(site, http):
    Site(http, f"{site.name}-other").put().post(samples("theirs", IN, 0, 60))
    site.post(samples("A", IN, 0, 9) + samples("A", OUT, 10, 20) + samples("B", IN, 18, 60))
    assert in_view(site, at=at(9.5)) == {"A": list(IN)}
    assert in_view(site, at=at(25)) == {"A": list(OUT), "B": list(IN)}
    assert in_view(site, at=at(25.1)) == in_view(site) == {"B": list(IN)}
    assert seconds(get(site, "/tracks")["end"]) == 60


def test_an_old_id_that_is_used_again_is_seen_among_more_tracks_than_are_shown(site):
    site.post([row for n in range(2100) for row in samples(str(n), IN, 0)])
    site.post(samples("0", OUT, DAY))
    assert in_view(site) == {"0": list(OUT)}
    crowd = get(site, "/tracks", at=at(0))
    assert (len(crowd["items"]), crowd["truncated"]) == (2000, True)


def test_a_camera_whose_clock_lags_is_still_seen_live(site):
    for source, lag in (("prompt", 0), ("slow", 3600)):
        time = (datetime.now(UTC) - timedelta(seconds=lag)).isoformat()
        site.post(samples(source, IN, 0, time=time), source=source)
    assert set(in_view(site, within=60)) == {"prompt", "slow"}
    assert set(in_view(site, within=60, source="slow")) == {"slow"}


def test_occupancy_counts_the_visits_under_way_at_any_moment(site):
    site.zone(polygon=SQUARE)
    site.zone("room")
    site.post(stay("A", 0, 100) + stay("B", 50, 10))
    site.post([*badged("C", 0, 7200, "room"), event("D", 55, "enter", "room")], source="door")
    counts = {t: get(site, "/occupancy", at=at(t))["zones"] for t in (-1, 55, 60, 7000, 7200)}
    assert [(each["z"], each["room"]) for each in counts.values()] == [
        (0, 0),
        (2, 2),
        (1, 2),
        (0, 2),
        (0, 1),
    ]
    assert get(site, "/occupancy")["zones"] == counts[7200]


def test_paths_are_of_the_named_tracks_within_the_span_and_thinned(site):
    site.post(samples('a,"b"', IN, 0, 1999) + samples("B", OUT, 0, 9) + samples("C", OUT, 0, 9))
    found = get(site, "/paths", track=['a,"b"', "B", "nobody"], **{"from": at(5), "to": at(1805)})
    times = {each["track"]: [point[0] for point in each["path"]] for each in found["items"]}
    assert times == {'a,"b"': list(range(0, 1800, 3)), "B": [0, 3]}
    too_many = {"track": list(map(str, range(21))), "from": at(0), "to": at(1)}
    assert refused(site.request("GET", "/paths", **too_many), 422).startswith("track: ")


def shares(heat_map):
    return [share for _, _, share in sorted(heat_map["cells"])]


def test_a_heat_map_shares_out_one_local_day(site):
    site.post(samples("A", IN, 0, 29) + samples("A", OUT, 3600, 3609) + samples("B", IN, DAY))
    found = get(site, "/heat-map", day=day(0))
    assert (shares(found), found["sampled"]) == ([0.75, 0.25], False)
    assert found["cells"][0][:2] == pytest.approx([value - found["cell"] / 2 for value in IN])
    assert (get(site, "/heat-map")["day"], shares(get(site, "/heat-map"))) == (day(1), [1])
    assert (
        shares(get(site, "/heat-map", day=day(-1)))
        == shares(get(site, "/heat-map", day=day(5)))
        == []
    )


def test_two_cameras_pixels_are_never_mixed_in_a_heat_map(site):
    site.put(units="px")
    site.zone()
    site.post(badged("A", 0, 1), source="reader")
    for source in ("a", "b"):
        site.post(samples("A", IN, 0), source=source)
    assert site.items("/cameras") == [{"name": "a"}, {"name": "b"}]
    assert refused(site.request("GET", "/heat-map"), 422).startswith("source: ")
    assert shares(get(site, "/heat-map", source="a")) == [1]
    refused(site.request("GET", "/heat-map", source="c"), 404)


@given(st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=50))
def test_a_heat_map_of_few_points_loses_none(points):
    cell, cells = heat([Sample(np.array(points), 1)])
    assert cell > 0
    assert len(cells) <= CELLS_A_SIDE**2
    assert cells[:, 2].sum() == pytest.approx(1)


@pytest.fixture
def office(site):
    """Busy on weekdays, with a single visit on each day of the weekend."""
    site.zone()
    for offset in range(21):
        site.post(working_days(offset, offset)[: 24 if offset % 7 < 5 else 2], history=True)
    site.train(0, 20)
    return site


def test_a_curve_has_the_days_values_and_the_levels_of_its_kind_of_day(office):
    table = office.items("/rules/z:burst/thresholds")
    for offset, kind in ((14, "weekdays"), (19, "weekends")):
        curve = get(office, "/rules/z:burst/curve", day=day(offset))
        levels = [(row["mean"], row["threshold"]) for row in table if row["days"] == kind]
        assert [(each["mean"], each["threshold"]) for each in curve["points"]] == levels
        midnight = offset * DAY - 9 * 3600
        values = office.values("visits", midnight, midnight + DAY, width=1800, shift=300)
        assert (curve["days"], [each["value"] for each in curve["points"]]) == (kind, values)


def test_a_curve_follows_the_local_clock_and_has_no_values_for_the_future(site):
    site.put(timezone="Europe/Paris").usual()
    points = get(site, "/rules/limit/curve", day="2099-10-25")["points"]
    assert [(each["value"], each["threshold"]) for each in points] == [(None, 15)] * 25
    site.rule("shut", "forbidden")
    assert "no curve" in refused(site.request("GET", "/rules/shut/curve"), 409)


def test_a_trial_budget_changes_nothing_and_foretells_what_saving_it_does(office):
    def raised(alerts):
        return [(each["time"], each["rule"], each["threshold"]) for each in alerts]

    office.post(badged("slow", 21 * DAY + 3600, 45), history=True)
    days = {"from": day(7), "to": day(21), "zone": "z"}
    before = (office.items("/changes"), raised(office.backtest(7, 21)))
    trial = office.run("backtests", {**days, "budget": 100})
    assert (office.items("/changes"), raised(office.backtest(7, 21)), office.feed()) == (
        *before,
        [],
    )
    assert len(trial["alerts"]) > len(before[1])

    office.zone(budget=100)
    assert raised(office.backtest(7, 21)) == raised(trial["alerts"])
    saved = [row["threshold"] for row in office.items("/rules/z:long-stay/thresholds")]
    assert [row["threshold"] for row in trial["thresholds"]["z:long-stay"]] == saved
    for bad in ({**days, "zone": "nowhere"}, {**days, "zone": None, "budget": 1}):
        assert "zone" in refused(office.request("POST", "/backtests", bad), 422)
