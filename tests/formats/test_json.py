import json

import polars as pl
import pytest

from tarry.domain.errors import Invalid, TooLarge
from tarry_ingestion.formats import EVENTS, MAX_ROWS, POSITIONS, UnsupportedFormat, decode
from tests.formats.samples import (
    EVENT,
    NOON,
    PARIS,
    POSITION,
    at,
    from_csv,
    from_json,
    from_ndjson,
    reasons,
)

GOOD = json.dumps(POSITION)


def position_with(field, literal):
    return json.dumps(POSITION | {field: "?"}).replace('"?"', literal)


def test_positions_become_typed_columns():
    rows = from_json([POSITION | {"track": 101, "class": "", "speed": {"fast": True}}]).rows
    assert rows.to_dicts() == [
        {"row": 0, "track": "101", "time": at(NOON), "class": None, "x": 1.5, "y": 2.0, "z": None}
    ]
    assert rows.dtypes == [pl.Int64, pl.String, pl.Int64, pl.String, *[pl.Float64] * 3]


@pytest.mark.parametrize("track", ["007", " a ", "true", "1.50", "é" * 128, "😀", "\\ud800"])
def test_text_stays_as_it_is(track):
    assert from_json([POSITION | {"track": track}]).rows["track"].to_list() == [track]


@pytest.mark.parametrize("number", [0, -5, 2**64 + 1, 2**127 + 1, 10**45 + 1])
def test_an_integer_id_keeps_all_its_digits(number):
    assert from_json([POSITION | {"track": number}]).rows["track"].to_list() == [str(number)]


@pytest.mark.parametrize(
    ("field", "literal", "cause"),
    [
        ("track", "null", "missing"),
        ("track", '""', "missing"),
        ("track", "true", "boolean"),
        ("track", "1.5", "not text or an integer"),
        ("track", "1e30", "not text or an integer"),
        ("track", "[1]", "array"),
        ("track", f'"{"a" * 129}"', "longer than 128"),
        ("track", r'"a\u0000"', "NUL"),
        ("track", r'"a\ud800"', "lone surrogate"),
        ("track", r'"\ud800\ue000"', "lone surrogate"),
        ("class", r'"\udc00"', "lone surrogate"),
        ("x", "true", "boolean"),
        ("x", '"1.5"', "not a number"),
        ("x", "NaN", "finite"),
        ("x", "1e999", "finite"),
        pytest.param("x", "9" * 5000, "finite", id="huge"),
        ("y", "-1000000001", "beyond"),
        ("z", "false", "boolean"),
        ("time", "null", "missing"),
        ("time", "1773489600", "RFC 3339"),
        ("time", '"2026-03-14T12:00:00"', "no offset"),
        ("time", '"2026-02-30T12:00:00Z"', "RFC 3339"),
        ("time", '"14/03/2026 12:00:00Z"', "RFC 3339"),
        ("time", '"1989-12-31T23:59:59Z"', "before 1990"),
        ("time", '"1400-01-01T00:00:00Z"', "before 1990"),
        ("time", '"9999-12-31T23:59:59-10:00"', "future"),
    ],
)
def test_a_bad_value_costs_only_its_row(field, literal, cause):
    bad = position_with(field, literal)
    for decoded, place in [
        (from_json(f"[{GOOD},{bad},{GOOD}]"), ""),
        (from_ndjson(GOOD, "", bad, GOOD), "line 3: "),
    ]:
        assert decoded.rows["row"].to_list() == [0, 2]
        reason = reasons(decoded)[1]
        assert reason.startswith(f"{place}{field}: ")
        assert cause in reason
        assert len(reason.encode()) < 150


def test_an_escaped_field_name_does_not_hide_a_boolean():
    assert "boolean" in reasons(from_json(f'[{GOOD[:-1]}, "\\u007a": true}}]'))[0]


@pytest.mark.parametrize("row", ["null", "3", '"a"', f"[{GOOD}]"])
def test_a_row_must_be_an_object(row):
    decoded = from_json(f"[{row},{GOOD}]")
    assert "not an object" in reasons(decoded)[0]
    assert decoded.rows["row"].to_list() == [1]


@pytest.mark.parametrize("line", [GOOD[:12], f"{GOOD},{GOOD}", "]", "[" * 50_000], ids=range(4))
def test_a_broken_line_costs_only_itself(line):
    decoded = from_ndjson(GOOD, line, GOOD)
    assert reasons(decoded)[1].startswith("line 2: ")
    assert decoded.rows["row"].to_list() == [0, 2]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-03-14T13:00:00.5+01:00", "2026-03-14T12:00:00.5Z"),
        ("2026-03-14T12:00:00.9999999Z", "2026-03-14T12:00:00.999999Z"),
        ("2026-03-14T12:00:00.123456789012345Z", "2026-03-14T12:00:00.123456Z"),
        ("2026-03-14t12:00:00z", NOON),
        ("2026-03-14 06:30:00-05:30", NOON),
        ("2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"),
    ],
)
def test_rfc_3339_is_read_to_the_microsecond(written, meant):
    assert from_json([POSITION | {"time": written}]).rows["time"].to_list() == [at(meant)]


def test_only_a_touch_may_have_no_track():
    rows = [EVENT | {"track": None, "type": kind} for kind in ("touch", "enter", "jump")]
    decoded = from_json(rows, EVENTS)
    assert decoded.rows.select("track", "zone", "type").rows() == [("", "lab", "touch")]
    assert reasons(decoded)[1].startswith("track: missing")
    assert reasons(decoded)[2] == "type: 'jump' is not one of enter, exit, touch, denied"


def test_bodies_without_rows_have_the_usual_columns():
    for decoded in from_json(" [ ] "), from_ndjson(), from_ndjson(" "), from_csv("track,time,x,y"):
        assert decoded.rows.is_empty()
        assert decoded.rows.schema == from_json([POSITION]).rows.schema
        assert not decoded.rejected


@pytest.mark.parametrize(
    ("body", "cause"),
    [("", "empty"), (GOOD, "array"), (f"[{GOOD},\n", "line 2"), ("[" * 50_000, "nested")],
    ids=range(4),
)
def test_an_unreadable_body_is_refused_with_its_cause(body, cause):
    with pytest.raises(Invalid, match=cause):
        from_json(body)


def test_text_is_utf_8_unless_the_media_type_says_otherwise():
    body = f"track,time,x,y\né,{NOON},1,2".encode("latin-1")
    assert decode(body, 'Text/CSV; charset="ISO-8859-1"', POSITIONS, PARIS).rows["track"][0] == "é"
    with pytest.raises(Invalid, match="not UTF-8"):
        decode(body, "text/csv", POSITIONS, PARIS)


@pytest.mark.parametrize(
    ("media_type", "way_out"),
    [("text/xml", "application/json"), ("", "text/csv"), ("text/csv; charset=zip", "UTF-8")],
)
def test_an_unsupported_media_type_is_told_what_to_use(media_type, way_out):
    with pytest.raises(UnsupportedFormat, match=way_out):
        decode(b"[]", media_type, POSITIONS, PARIS)


def test_a_body_has_a_limit_of_rows():
    header, row = "track,time,x,y", f"a,{NOON},1,2"
    assert from_csv(header, *[row] * MAX_ROWS).rows["row"].to_list() == list(range(MAX_ROWS))
    with pytest.raises(TooLarge, match="200,000"):
        from_csv(header, *[row] * (MAX_ROWS + 1))
    with pytest.raises(TooLarge, match="200,000"):
        from_json([{}] * (MAX_ROWS + 1))
