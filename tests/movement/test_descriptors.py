"""Worked out from the definitions. The pace is 1 m/s, and cells are 10 m wide, deep and high."""

import numpy as np
import pytest

from tarry.domain.movement import descriptors
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.steps import steps_of
from tests.movement.scenes import together, track

CELLS = Cells((0, 0, 0), (20, 20, 20), (2, 2, 2))


def accumulate(*tracks, vehicle=False):
    steps = steps_of(together(*tracks), pace=1)
    added = descriptors.contributions(steps, np.full(len(steps.row), vehicle), CELLS)
    ((_, accumulator),) = added.summed(np.zeros(len(steps.row), int), CELLS)
    return accumulator


def bins(descriptor, *tracks):
    """The pedestrians' seconds by cell and bin."""
    seconds = descriptors.describe(accumulate(*tracks), descriptor)[0]
    return {(cell, n): seconds[cell, n] for cell, n in np.argwhere(seconds).tolist()}


def test_oh_is_the_seconds_spent_in_each_cell():
    across, standing = track([(0, 6, 5), (10, 16, 5)]), track([(0, 5, 15), (7, 5, 15)])
    assert bins("oh", across, standing) == {(0, 0): 4, (1, 0): 6, (2, 0): 7}


def test_height_chooses_the_layer_and_no_height_is_the_lowest():
    knots = [(0, 5, 5), (3, 5, 5)]
    assert bins("oh", track(knots, z=15), track(knots)) == {(0, 0): 3, (4, 0): 3}


@pytest.mark.parametrize(
    ("dx", "dy", "expected"),
    [
        (0.1, 0, 0),
        (0.5, 0, 1),
        (1, 0, 9),
        (0.7, 0.7, 10),
        (0, 1, 11),
        (-1, 0, 13),
        (-0.7, -0.7, 14),
        (0, -2, 23),
    ],
)
def test_ahot_tells_magnitudes_and_opposite_directions_apart(dx, dy, expected):
    assert bins("ahot", track([(0, 5, 5), (2, 5 + 2 * dx, 5 + 2 * dy)])) == {(0, expected): 2}


def test_speed_has_each_steps_speed_and_each_pairs_acceleration_and_curvature():
    # 0.5, 0.8 and 2 m/s in a line: accelerations of 0.3 and 1.2 m/s², and no curvature.
    speeding = track([(0, 1, 5), (1, 1.5, 5), (2, 2.3, 5), (3, 4.3, 5)])
    speeds, accelerations = {(0, 1): 1, (0, 2): 1, (0, 4): 1}, {(0, 9): 1, (0, 10): 1}
    assert bins("speed", speeding) == speeds | accelerations | {(0, 11): 2}


@pytest.mark.parametrize(("radius", "expected"), [(4, 27), (1.5, 28)])
def test_cahot_adds_a_circles_curvature_to_ahot(radius, expected):
    circle = track(
        [(t, 5 + radius * np.cos(t / radius), 5 + radius * np.sin(t / radius)) for t in range(9)]
    )
    assert bins("cahot", circle) == bins("ahot", circle) | {(0, expected): 7}


@pytest.mark.parametrize("descriptor", ["oh", "ahot"])
def test_the_rate_of_sampling_makes_no_difference(descriptor):
    knots = [(0, 1, 5), (7, 9.4, 5)]
    uneven = [0, 0.03, 0.06, 0.1, 1.4, 1.5, 3.2, 3.3, 3.35, 4.9, 5.6, 7]
    expected = bins(descriptor, track(knots, hz=1))
    assert bins(descriptor, track(knots, hz=30)) == expected
    assert bins(descriptor, track(knots, seconds=uneven)) == expected


def test_time_out_of_sight_is_not_counted():
    assert bins("oh", track([(0, 5, 5), (12, 5, 5)], seconds=[0, 1, 2, 11, 12])) == {(0, 0): 3}


def test_a_jump_is_no_step_but_a_fast_car_makes_steps():
    swapped = track([(0, 1, 5), (2.8, 3.8, 5), (3, 38.8, 5), (5, 40.8, 5)])
    assert bins("ahot", swapped) == {(0, 9): 2, (1, 9): 2}
    assert sum(bins("oh", track([(0, 0, 5), (5, 75, 5)])).values()) == 4


def test_vehicles_are_counted_apart():
    seconds = descriptors.describe(accumulate(track([(0, 1, 5), (3, 7, 5)]), vehicle=True), "oh")
    assert seconds.sum(axis=(1, 2)).tolist() == [0, 3]


def test_an_accumulator_packs_into_a_few_bytes_and_back():
    accumulator = -accumulate(track([(0, 6, 5), (10, 16, 5)]))
    packed = descriptors.pack(accumulator)
    assert len(packed) <= 100
    assert (descriptors.unpack(packed, CELLS) == accumulator).all()


@pytest.mark.parametrize(("angle", "expected"), [(0, 0), (0.2, 0.2), (-0.2, 0.2), (2, 0.5)])
def test_swerving_is_the_sideways_acceleration_up_to_a_cap(angle, expected):
    bend = track([(0, 2, 5), (3, 5, 5), (6, 5 + 3 * np.cos(angle), 5 + 3 * np.sin(angle))])
    swerve, seconds = descriptors.swerving(accumulate(bend))
    assert (swerve.sum(), seconds.sum()) == pytest.approx((expected, 5))
