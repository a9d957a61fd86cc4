"""Lists as CSV."""

import json
from datetime import datetime

from hypothesis import given

from tarry.web.exports import BATCH, NUMBER, TEXT, csv_lines
from tests.api import DAY, at, badged, event, ok, refused
from tests.outputs.readers import NASTY, is_formula, read_cells, read_csv, texts


@given(texts)
def test_any_text_stays_one_cell_and_no_spreadsheet_finds_a_formula(text):
    content = csv_lines({"a": TEXT, "b": TEXT, "n": NUMBER}, [("zone", text, 1.5)] * 2)
    for first, cell, number in read_cells(content):
        assert (first, cell.replace("'", ""), number) == ("zone", text.replace("'", ""), "1.5")
    for delimiter in ",;\t":
        assert not any(is_formula(cell) for row in read_cells(content, delimiter) for cell in row)


def test_harmless_text_and_numbers_are_left_as_they_are():
    content = csv_lines({"a": TEXT, "n": NUMBER}, [('"a-b", é\nc', -1.5), (None, None)])
    assert read_cells(content) == [['"a-b", é\nc', "-1.5"], ["", ""]]


def assert_same(rows, items):
    """Each column holds what the JSON list has under that name."""
    assert len(rows) == len(items) > 0
    for row, item in zip(rows, items, strict=True):
        for name, cell in row.items():
            if name in ("time", "start", "end") and cell:
                assert datetime.fromisoformat(cell) == datetime.fromisoformat(item[name])
            elif isinstance(item[name], str):
                assert cell == item[name]
            else:
                assert json.loads(cell or "null") == item[name]


def test_visits_come_whole_and_in_order_across_zones_batches_and_gaps(site):
    site.zone("a")
    site.zone("b")
    at_once = [event(f"p{n}", 60, "touch", "ab"[n % 2]) for n in range(BATCH + 10)]
    others = badged("early", -400 * DAY, 0.25, "b") + badged("late", 61, 5, "a")
    site.post(at_once + others, history=True)
    assert_same(read_csv(site.request("GET", "/visits", format="csv", limit=1)), site.visits())
    narrowed = {"zone": "a", "from": at(61)}
    [row] = read_csv(site.request("GET", "/visits", format="csv", **narrowed))
    assert (row["track"], row["duration"]) == ("late", "5.0")


def test_metrics_come_whole_across_a_clock_change(room):
    room.put(timezone="Europe/Paris").post(badged("A", 27 * DAY, 90), history=True)
    query = {"metric": "occupation", "width": 60, "from": at(24 * DAY), "to": at(28 * DAY)}
    rows = read_csv(room.request("GET", "/zones/z/metrics", format="csv", **query))
    assert_same(rows, room.items("/zones/z/metrics", **query))
    assert (len(rows), sum(float(row["value"]) for row in rows)) == (4 * 1440, 1.5)


def test_alerts_keep_their_filters(http, room, alert):
    room.post(badged("B", 100, 20) + badged("C", 200, 20))
    ok(http.post(f"/v1/alerts/{alert['alert_id']}/close", json={"verdict": True}))
    for query in (
        {},
        {"status": "open"},
        {"rule": "limit", "status": "closed"},
        {"rule": "limit", "to": at(150)},
    ):
        rows = read_csv(room.request("GET", "/alerts", format="csv", **query))
        assert_same(rows, room.items("/alerts", **query))


def test_a_track_that_looks_like_a_formula_stays_text(room):
    room.post(badged(NASTY, 0, 20))
    for path in ("/visits", "/alerts"):
        [row] = read_csv(room.request("GET", path, format="csv"))
        assert row["track"] == "'" + NASTY.replace(";@", ";'@")


def test_an_empty_list_has_its_header_and_a_bad_one_is_a_problem(room):
    response = room.request("GET", "/visits", format="csv")
    assert read_cells(response.content)[0][:3] == ["zone", "source", "track"]
    assert read_csv(response) == read_csv(room.request("GET", "/alerts", format="csv")) == []
    refused(room.request("GET", "/visits", format="csv", zone="nowhere"), 404)
    endless = {"metric": "visits", "width": 60, "from": "1970-01-01T00:00:00Z", "format": "csv"}
    assert "windows" in refused(room.request("GET", "/zones/z/metrics", **endless), 422)
