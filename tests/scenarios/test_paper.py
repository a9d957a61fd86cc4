"""The worked examples of Le et al. 2018, through HTTP."""

import pytest

from tests.api import DAY, at, badged, seconds
from tests.running import eventually

MINUTE = 60


def test_tables_1_and_2_four_positions_make_one_visit_of_three_seconds(site):
    site.zone("printer", polygon=[[4.3, -5.5], [4.75, -5.5], [4.75, -4.5], [4.3, -4.5]])
    places = [(4.5, -5), (4.6, -4.8), (4.7, -4.6), (4.8, -4.3)]
    site.post(
        [
            {"track": "101", "time": at(20 * MINUTE + second), "x": x, "y": y}
            for second, (x, y) in enumerate(places, 1)
        ]
    )
    [visit] = eventually(lambda: [visit for visit in site.visits() if visit["end"]])
    assert (visit["track"], visit["start"], visit["duration"]) == ("101", "2026-03-02T09:20:01Z", 3)


@pytest.fixture
def table_3(site):
    site.zone()
    stays = [
        ("101", 5 * MINUTE, 10),
        ("103", 6 * MINUTE + 1, 35),
        ("102", 10 * MINUTE + 1, 60),
        ("101", DAY + 20 * MINUTE + 1, 45),
        ("102", DAY + 40 * MINUTE + 1, 20),
        ("103", DAY + 70 * MINUTE + 1, 50),
    ]
    site.post([each for stay in stays for each in badged(*stay)])
    site.rule(
        "stays",
        "baseline",
        metric="max_duration",
        window={"width": 3600, "shift": 3600},
        method="mean_sigma",
        alpha=3,
    )
    site.train(0, 1)
    return site


def test_table_3_gives_the_published_means_deviations_and_thresholds(table_3):
    rows = table_3.items("/rules/stays/thresholds")
    found = {row["slot"]: (row["mean"], row["std"], row["threshold"]) for row in rows}
    assert found == dict.fromkeys(range(1, 25), (0, 0, 0)) | {
        10: (52.5, 7.5, 75),
        11: (25, 25, 100),
    }


def test_a_stay_is_raised_only_above_the_threshold_of_its_slot(table_3):
    table_3.post(badged("at", 2 * DAY, 75) + badged("later", 2 * DAY + 3600, 90))
    assert table_3.feed() == []
    table_3.post(badged("above", 2 * DAY + 600, 76))
    [alert] = table_3.feed()
    assert (seconds(alert["time"]), alert["threshold"]) == (2 * DAY + 675, 75)
    assert alert["versions"] == {"zone": 1, "rule": 1, "model": 1}


def test_the_four_metrics_of_the_first_morning(table_3):
    metrics = ("visits", "max_duration", "mean_duration", "occupation")
    values = [table_3.values(metric, 0, 7200) for metric in metrics]
    assert values == [[3, 0], [60, 0], [35, 0], [105 / 3600, 0]]


def test_sliding_slot_160_runs_from_12_50_to_13_20(table_3):
    midnight = -9 * 3600
    windows = table_3.metrics("visits", midnight, midnight + DAY, width=1800, shift=300)
    assert [window["slot"] for window in windows] == list(range(1, 289))
    assert windows[159]["start"] == "2026-03-02T12:50:00Z"
    assert windows[159]["end"] == "2026-03-02T13:20:00Z"
