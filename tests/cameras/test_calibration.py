import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.domain.calibration import Calibration
from tests.api import SQUARE, ok, refused, samples
from tests.cameras.payloads import FLAT, FRAME, Seen, axis, frigate, scenescape, send


def pairs(image, floor):
    return {"pairs": [{"image": a, "floor": b} for a, b in zip(image, floor, strict=True)]}


CORRIDOR = pairs([[100, 500], [900, 500], [600, 200], [400, 200]], SQUARE)
"""Its horizon is at y = 100."""


@settings(max_examples=40)
@given(st.floats(2.5, 12), st.floats(0.15, 1.4), st.floats(-1e6, 1e6))
def test_any_camera_s_view_of_a_floor_is_recovered(height, tilt, origin):
    floor = np.array([[-3, 4], [3, 4], [4, 20], [-4, 20], [1, 9], [-2, 30]], float)
    depth = floor[:, 1] * np.cos(tilt) + height * np.sin(tilt)
    down = height * np.cos(tilt) - floor[:, 1] * np.sin(tilt)
    image = np.c_[floor[:, 0], down] / depth[:, None] * 900 + (960, 540)
    calibration = Calibration(**pairs(image[:4].tolist(), (floor[:4] + origin).tolist()))
    x, y, seen = calibration.homography.apply(*image.T)
    assert seen.all()
    assert np.c_[x, y] == pytest.approx(floor + origin, abs=1e-3)


@pytest.mark.parametrize(
    ("image", "floor", "cause"),
    [
        ([[0, 0], [9, 0], [9, 9]], SQUARE[:3], "at least 4"),
        ([[0, 0], [50, 50], [100, 100], [0, 90]], SQUARE, "in a line"),
        ([[0, 0], [500, 0.2], [1000, 0], [0, 900]], SQUARE, "in a line"),
        (SQUARE, [[0, 0], [1, 0], [2, 0], [0, 5]], "in a line"),
        ([[0, 0], [0, 0], [9, 9], [0, 9]], SQUARE, "in a line"),
        ([[5, 5]] * 4, SQUARE, "in a line"),
        ([[0, 0], [90, 0], [0, 90], [90, 90]], SQUARE, "swapped"),
    ],
)
def test_degenerate_pairs_are_refused(site, image, floor, cause):
    body = {"calibration": pairs(image, floor)}
    assert cause in refused(site.request("PUT", "/sources/a", body), 422)


def test_the_error_is_shown_in_metres(site):
    assert site.source("a", calibration=FLAT)["state"]["calibration_error"] == 0
    off = {"pairs": [*FLAT["pairs"], {"image": [512, 256], "floor": [17, 8]}]}
    assert 0.2 < site.source("a", calibration=off)["state"]["calibration_error"] < 0.5


def test_native_positions_are_mapped_and_those_beyond_the_horizon_rejected(site):
    site.zone(circle={"center": [5, 10], "radius": 0.01})
    site.source("default", calibration=CORRIDOR)
    receipt = site.post(samples("sky", (500, 90), 0) + samples("a", (500, 200), 0))
    assert [(each["row"], "horizon" in each["reason"]) for each in receipt["rejected"]] == [
        (0, True)
    ]
    assert [visit["track"] for visit in site.visits()] == ["a"]


def test_image_coordinates_are_never_taken_for_metres(site):
    site.zone(circle={"center": [5, 5], "radius": 0.01})
    message = axis(Seen("a", 0))
    assert refused(send(site, "axis", message), 409).startswith("calibration: ")
    site.source("default", calibration=FLAT)
    assert refused(send(site, "axis", message), 409).startswith("frame_size: ")
    site.source("default", calibration=FLAT, frame_size=FRAME)
    assert ok(send(site, "axis", message))["accepted"] == 1
    assert len(site.visits()) == 1


def test_pairs_in_fractions_suit_either_kind_of_format(site):
    site.zone(circle={"center": [5, 5], "radius": 0.01})
    fractions = pairs([[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [32, 0], [32, 16], [0, 16]])
    site.source("default", calibration=fractions)
    site.source("hall", calibration=fractions, frame_size=FRAME)
    ok(send(site, "axis", axis(Seen("a", 0))))
    ok(send(site, "frigate", frigate(Seen("a", 0))))
    assert sorted(visit["source"] for visit in site.visits()) == ["default", "hall"]


def test_a_site_in_pixels_takes_no_metres(site):
    site.put(units="px")
    refused(site.request("PUT", "/sources/a", {"calibration": FLAT}), 409)
    assert "in metres" in refused(send(site, "scenescape", scenescape(Seen("a", 0))), 409)


def test_recalibration_leaves_the_past_and_takes_a_retry_as_a_duplicate(site):
    site.zone(polygon=SQUARE)
    site.source("default", calibration=FLAT)
    site.post(samples("a", (160, 160), 0, 2))
    before = site.visits()
    site.source("default", calibration=CORRIDOR)
    assert site.post(samples("a", (160, 160), 0, 2))["duplicates"] == 3
    assert site.visits() == before
    site.post(samples("b", (500, 300), 3))
    conflicting = site.request("POST", "/positions", samples("b", (510, 300), 3))
    assert "conflict" in refused(conflicting, 422)


def test_overlapping_cameras_count_a_person_once_where_the_zone_names_one(site):
    site.zone(polygon=SQUARE, sources=["left"])
    site.zone("both", polygon=SQUARE)
    for source, calibration, place in (("left", FLAT, (160, 320)), ("right", CORRIDOR, (500, 200))):
        site.source(source, calibration=calibration)
        site.post(samples("a", place, 0, 2), source=source)
    assert [len(site.visits(zone=zone)) for zone in ("z", "both")] == [1, 2]
