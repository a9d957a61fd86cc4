from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from tarry.domain.movement.calendar import place, window_at
from tarry.domain.movement.descriptors import empty
from tarry.domain.movement.steps import remembered_from, tails
from tarry.domain.samples import Samples
from tarry.domain.times import DAY, HOUR, MINUTE, SECOND
from tarry.domain.windows import Grid
from tests.movement.scenes import MONDAY, NOON, days, hall, passer_by, together, track

# Each is ordinary for its first 10 s.
ODD = {
    "wrong_place": [(0, 0, 2), (10, 13, 2), (14, 17, -1), (25, 31, -1)],
    "wrong_way": [(0, 0, 2), (10, 13, 2), (19, 1, 2)],
    "running": [(0, 0, 2), (10, 13, 2), (17, 39, 2)],
    "stopping": [(0, 0, 2), (10, 13, 2), (30, 13, 2)],
}


def strange(*tracks):
    return hall().observe(together(*tracks)).strange


def verdict(tracks):
    start, accumulator = next(iter(hall().observe(together(*tracks)).windows))
    return hall().judge(window_at(start, hall().grid), accumulator)


def totals(*observations):
    windows = {}
    for observed in observations:
        for start, accumulator in observed.windows:
            windows[start] = windows.get(start, empty(hall().cells)) + accumulator
    return {start: accumulator.tolist() for start, accumulator in windows.items()}


def wanderer(rng):
    """With uneven sampling, gaps, jumps and stops, across the end of a window."""
    seconds = rng.choice([0.04, 0.3, 1, 1.6, 2.4, 4], 120, p=[0.4, 0.3, 0.2, 0.05, 0.04, 0.01])
    velocity = np.repeat(rng.normal(0, 2, (15, 2)) * rng.integers(0, 3, (15, 1)), 8, axis=0)
    moves = velocity * seconds[:, None] + 30 * (rng.random((120, 1)) < 0.02)
    knots = np.column_stack([seconds, moves]).cumsum(axis=0)
    return track(knots, NOON - 20 * SECOND, seconds=knots[:, 0])


@pytest.mark.parametrize("reason", ODD)
def test_a_strange_track_is_raised_for_its_reason_while_it_goes_on(reason):
    found = strange(track(ODD[reason]))
    assert Counter(each.reason for each in found).most_common(1)[0][0] == reason
    assert 10 * SECOND < found[0].time - NOON <= 16 * SECOND
    assert found[0].score > 1
    assert f"({found[0].x:.1f}, {found[0].y:.1f})" in found[0].sentence


def test_going_back_and_forth_is_pacing():
    found = strange(track([(3 * leg, 20 + 4 * (leg % 2), 2) for leg in range(7)]))
    assert Counter(each.reason for each in found).most_common(1)[0][0] == "pacing"


def test_stopping_where_others_stop_is_ordinary():
    assert not strange(track([(0, 40, 8), (21, 12, 8), (200, 12, 8)]))


def test_an_ordinary_walk_is_out_of_place_at_night():
    walk = [(0, 0, 2), (30, 40, 2)]
    assert not strange(track(walk))
    assert {each.reason for each in strange(track(walk, NOON - 9 * HOUR))} == {"wrong_place"}


def test_a_first_vehicle_is_out_of_place():
    first = strange(track([(0, 0, 2), (30, 40, 2)], class_="Forklift"))[0]
    assert (first.kind, first.reason) == ("vehicle", "wrong_place")


def test_an_id_swap_raises_nothing():
    assert not strange(track([(0, 0, 2), (2, 2.6, 2), (2.2, 37.6, 2), (4, 40, 2)]))


def test_ordinary_weeks_keep_near_the_budget():
    observed = hall().observe(together(*days(7, 28)))
    windows = [hall().judge(window_at(at, hall().grid), total) for at, total in observed.windows]
    tracks = {each.track_id for each in observed.strange}
    assert len(tracks) + sum(each.strange for each in windows) <= 3 * 4


def test_a_crowd_makes_a_strange_window():
    rng = np.random.default_rng(0)
    assert not verdict([passer_by(NOON, rng) for _ in range(2)]).strange
    crowd = verdict([passer_by(NOON, rng) for _ in range(60)])
    assert (crowd.strange, crowd.reason) == (True, "crowding")
    assert crowd.rarity_days > 28


def test_weaving_along_the_usual_way_makes_a_strange_window():
    def walks(aside):
        return [track([(2 * n, 2.6 * n, 2 + aside * (-1) ** n) for n in range(16)])] * 2

    assert not verdict(walks(0)).strange
    weaving = verdict(walks(0.4))
    assert (weaving.strange, weaving.reason) == (True, "weaving")


def test_the_same_window_is_stranger_at_night():
    walks = [[(0, 0, 2), (30, 40, 2)]] * 2
    assert not verdict([track(walk) for walk in walks]).strange
    assert verdict([track(walk, NOON - 9 * HOUR) for walk in walks]).strange


def test_a_window_says_where_it_was_strange():
    found = verdict([track([(0, 27, 5), (100, 27, 5)])] * 3)
    assert found.strange
    assert (found.x, found.y) == pytest.approx((27, 5), abs=2.5)


@pytest.mark.parametrize("seed", range(8))
def test_any_batching_with_tails_gives_what_whole_tracks_give(seed):
    rng = np.random.default_rng(seed)
    tracks = [wanderer(rng) for _ in range(3)]
    whole = hall().observe(together(*tracks))
    kept, live = [each.take(np.arange(0)) for each in tracks], []
    cuts = [0, *np.unique(rng.integers(1, 120, rng.choice([3, 200]))), 120]
    for first, end in pairwise(cuts):
        new = [each.take(np.arange(first, end)) for each in tracks]
        batch = together(*map(Samples.concat, zip(kept, new, strict=True)))
        live.append(hall().observe(batch, np.array([each.time[0] for each in new])))
        samples = tails(batch).samples
        kept = [samples.take(np.flatnonzero(samples.track_id == n)) for n in range(3)]
        assert max(each.size for each in kept) <= 16
    found = sorted(each[2:] for observed in live for each in observed.strange)
    assert found == [each[2:] for each in whole.strange] != []
    assert totals(*live) == totals(whole)


@pytest.mark.parametrize("seed", range(8))
def test_late_samples_are_corrected_by_subtracting_and_adding_a_stretch(seed):
    full = wanderer(np.random.default_rng(seed))
    early = full.take(np.r_[:60, 66:120])
    since = full.time[60:61]

    def around(samples):
        rows = np.flatnonzero(samples.time >= remembered_from(since[0]))
        return hall().observe(together(samples.take(rows)), since)

    old = around(early)
    undone = old._replace(windows=[(start, -total) for start, total in old.windows])
    corrected = totals(hall().observe(together(early)), undone, around(full))
    assert corrected == totals(hall().observe(together(full)))


def test_a_single_position_and_no_positions_are_no_trouble():
    one = track([(0, 5, 5), (1, 6, 5)], seconds=[0])
    for samples in (one, one.take(np.arange(0))):
        observed = hall().observe(together(samples))
        assert (observed.strange, list(observed.windows)) == ([], [])


def test_windows_and_hours_follow_the_local_clock_through_a_change():
    # On Sunday 29 March 2026, Paris goes from 02:00 to 03:00 at 01:00 UTC.
    change = MONDAY + 83 * DAY + HOUR
    placed = place(np.array([change - 1, change, change + DAY]), Grid("Europe/Paris", 600, 600))
    assert placed.start.tolist() == [change - 10 * MINUTE, change, change + DAY]
    assert placed.hour.tolist() == [24 + 1, 24 + 3, 3]
