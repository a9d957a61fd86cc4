"""What makes a visit, as faults that users of similar systems report."""

import pytest

from tests.api import IN, OUT, SQUARE, ok, refused, samples, stay
from tests.running import eventually


def test_a_loiterer_in_a_crowd_is_raised_before_his_next_sample(site):
    site.usual()
    others = [row for n in range(10) for row in stay(f"o{n}", 4 * n, 5)]
    rows = sorted(others + stay("P", 0, 21), key=lambda row: row["time"])
    until_16 = [row for row in rows if row["time"] <= samples("P", IN, 16)[0]["time"]]

    site.one_by_one(until_16)
    assert site.raised() == [(16, "P")]

    site.one_by_one(rows[len(until_16) :])
    assert len(site.visits()) == 11
    [record] = site.feed()
    assert (record["action"], record["value"], record["threshold"]) == ("opened", 16, 15)


def test_jitter_on_the_boundary_is_one_visit(site):
    site.usual()
    jitter = [samples("P", (9.9 if t % 2 else 10.1, 5), t)[0] for t in range(6, 60)]
    site.one_by_one(samples("P", IN, 0, 5) + jitter + samples("P", OUT, 60, 65))
    assert site.spans() == [(0, 60)]
    assert len(site.feed()) == 1


def test_one_wild_sample_does_not_end_a_visit(site):
    rows = stay("P", 0, 21)
    rows[10]["x"] = 60
    site.usual().one_by_one(rows)
    assert site.spans() == [(0, 21)]


def test_two_short_visits_do_not_add_up(site):
    away = samples("P", OUT, 14, 39)
    site.usual().post(
        samples("P", IN, 0, 13) + away + stay("P", 40, 14) + samples("P", OUT, 59, 60)
    )
    assert [visit["duration"] for visit in site.visits()] == [14, 14]
    assert site.feed() == []


@pytest.mark.parametrize("seen_again", [[], samples("P", OUT, 28)])
def test_a_track_that_vanishes_inside_ends_at_its_last_sample(site, seen_again):
    site.usual().one_by_one(samples("P", IN, 0, 8) + seen_again + samples("Q", OUT, 100))
    [visit] = site.visits()
    assert (site.spans(), visit["lost"]) == ([(0, 8)], not seen_again)
    assert site.feed() == []


def test_an_id_that_is_used_again_makes_another_visit(site):
    site.usual().post(samples("P", IN, 0, 8) + stay("P", 500, 9))
    assert [visit["duration"] for visit in site.visits()] == [8, 9]


def test_holes_are_outside_and_boundaries_inside(site):
    site.zone("z", polygon=SQUARE, holes=[[[4, 4], [6, 4], [6, 6], [4, 6]]])
    site.zone("y", polygon=[[11, 0], [20, 0], [20, 10], [11, 10]])
    places = {"hole": (5, 5), "west": (-3, 5), "corner": (2, 2), "edge": (10, 5), "east": (15, 5)}
    site.post([samples(name, place, 0)[0] for name, place in places.items()])
    found = {(visit["track"], visit["zone"]) for visit in site.visits()}
    assert found == {("corner", "z"), ("edge", "z"), ("east", "y")}


def test_a_circle_and_its_rim_hold_only_their_heights(site):
    site.zone(circle={"center": [0.1, 0.1], "radius": 0.5}, height=[3, 6])
    rim, beyond = (0.4, 0.5), (0.5, 0.5)
    site.post(
        samples("upstairs", rim, 0, z=3)
        + samples("downstairs", rim, 0, z=1)
        + samples("flat", rim, 0)
        + samples("beyond", beyond, 0, z=4)
    )
    assert [visit["track"] for visit in site.visits()] == ["upstairs"]


@pytest.mark.parametrize(
    ("polygon", "reason"),
    [
        ([[0, 0], [10, 10], [10, 0], [0, 10]], "Self-intersection"),
        ([[0, 0], [1, 1], [2, 2]], "in a line"),
        ([[0, 0], [1, 1]], "at least 3"),
        ([[0, 0], [1, None], [2, 0]], "polygon.1.1"),
    ],
)
def test_an_invalid_polygon_is_refused_with_the_reason(site, polygon, reason):
    assert reason in refused(site.request("PUT", "/zones/z", {"polygon": polygon}), 422)


@pytest.mark.parametrize("ring", [SQUARE, SQUARE[::-1], [*SQUARE, SQUARE[0]]])
def test_a_ring_may_be_open_or_closed_and_run_either_way(site, ring):
    ok(site.request("PUT", "/zones/z", {"polygon": ring}))
    site.post(stay("P", 0, 3))
    assert site.spans() == [(0, 3)]


def test_two_sources_may_use_one_id(site):
    site.usual()
    for t in range(21):
        site.post(samples("1", IN, t), source="a")
        site.post(samples("1", OUT, t), source="b")
    assert [(visit["source"], visit["duration"]) for visit in site.visits()] == [("a", 20)]


def test_an_open_visit_lasts_until_its_newest_sample_inside(site):
    site.zone(polygon=SQUARE, grace=200)
    site.post(samples("P", IN, 0, 5) + samples("P", OUT, 6, 9))
    assert [(visit["end"], visit["duration"]) for visit in site.visits()] == [(None, 5)]


def test_a_silent_source_runs_on_and_ends_its_visits_until_it_says_otherwise(site):
    site.zone(polygon=SQUARE)
    site.source("default", track_timeout=1)
    site.post(samples("P", IN, 0, 3))
    eventually(lambda: site.spans() == [(0, 3)])
    site.post(samples("P", IN, 4, 5) + samples("P", OUT, 6, 9))
    assert site.spans() == [(0, 6)]
