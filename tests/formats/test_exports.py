"""Other systems' exports, in each type of file."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.names import as_slug
from tarry.domain.settings import SLUG
from tarry_ingestion.formats import EVENTS, Reading, read_file
from tests.formats.samples import NOON, at, from_csv, reasons

SUFFIXES = [".csv", ".xlsx", ".ndjson", ".json", ".parquet"]
LOCAL_NOON = datetime.fromisoformat("2026-03-14 13:00")
quick = settings(max_examples=20)


def workbook(*sheets):
    saved = io.BytesIO()
    options = {"default_date_format": "dd/mm/yy hh:mm", "strings_to_formulas": False}
    with xlsxwriter.Workbook(saved, options | {"in_memory": True}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return saved.getvalue()


def content(suffix, table):
    objects = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    if suffix == ".xlsx":
        return workbook(table)
    if suffix == ".parquet":
        pl.DataFrame(objects, infer_schema_length=None).write_parquet(saved := io.BytesIO())
        return saved.getvalue()
    if suffix == ".csv":
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(table)
        return text.getvalue().encode()
    lines = [json.dumps(each, default=str) for each in objects]
    return ("\n".join(lines) if suffix == ".ndjson" else f"[{','.join(lines)}]").encode()


@pytest.fixture
def read(tmp_path):
    """Gives the good rows without their empty fields, and the reasons for the others."""

    def read(suffix, table, encoding="utf-8", **options):
        saved = table if isinstance(table, bytes) else content(suffix.removesuffix(".gz"), table)
        path = tmp_path / f"export{suffix}"
        path.write_bytes(gzip.compress(saved) if suffix.endswith(".gz") else saved)
        reading = Reading(**{"timezone": "Europe/Paris"} | options)
        parts = [part.decoded for part in read_file(path, reading, 3, encoding)]
        rows = [row for part in parts for row in part.rows.drop("row").to_dicts()]
        return (
            [{name: value for name, value in row.items() if value is not None} for row in rows],
            [each.reason for part in parts for each in part.rejected],
        )

    return read


POSITION = {"track": "101", "time": at(NOON), "x": 1.234, "y": 2}


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".xlsx.gz", ".parquet.gz"])
@pytest.mark.parametrize(
    "when", [NOON, LOCAL_NOON, "14.03.2026 13:00 CET", 1773489600, 1773489600000.0]
)
def test_every_type_of_file_may_have_other_names_and_times(read, suffix, when):
    table = [["Camera", "Object ID", "Timestamp", "X (m)", "Y (m)"], ["A 1", 101, when, 1.234, 2]]
    assert read(suffix, table) == ([POSITION | {"source": "A 1"}], [])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_numbers_may_be_text_with_decimal_commas(read, suffix):
    table = [["id", "time", "x", "y"], ["101", NOON, "1,234", "2,0"]]
    assert read(suffix, table) == ([POSITION], [])


@pytest.mark.parametrize("suffix", [".xlsx", ".ndjson"])
def test_a_stored_number_is_neither_in_doubt_nor_settles_a_typed_one(read, suffix):
    table = [["id", "time", "x", "y"], [101.0, NOON, 1.234, 2], [101, NOON, "1,234", 2]]
    rows, [reason] = read(suffix, table)
    assert rows == [POSITION]
    assert "--decimal-mark" in reason
    assert read(suffix, table, decimal_mark="comma") == ([POSITION] * 2, [])


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_an_id_that_was_stored_as_a_float_is_whole_or_rejected(read, suffix):
    table = [["card", "time", "x", "y"], [101.0, NOON, 1.234, 2], [1.2e17, NOON, 1.0, 2]]
    rows, [reason] = read(suffix, table)
    assert rows == [POSITION]
    assert "store it as text" in reason


def test_a_workbook_may_have_a_cover_a_title_gaps_and_a_sheet_for_each_month(read):
    header, row = [None, "id", "Date", "Time", "x", "y"], [None, 101, date(2026, 3, 14), time(13)]
    march = [[], ["Report"], header, [], [*row, 1.234, 2], [" "], header, [*row, "?", 2]]
    april = [
        ["id", "time", "x", "y"],
        *([101, LOCAL_NOON.replace(hour=h), 1.234, 2] for h in (0, 1)),
    ]
    rows, said = read(".xlsx", workbook([["Cover"]], march, [], april, [[1]] * 50))
    assert rows == [POSITION | {"time": at(f"2026-03-14T{h:02}:00+01:00")} for h in (13, 0, 1)]
    assert said == [
        "sheet 'Sheet2', row 8: x: '?' is not a number",
        "sheet 'Sheet5': its 50 rows have no usable header",
    ]


def test_a_parquet_time_keeps_its_own_time_zone(read):
    when = datetime.fromisoformat(NOON).astimezone(ZoneInfo("Asia/Tokyo"))
    assert read(".parquet", [["id", "time", "x", "y"], [101, when, 1.234, 2]]) == ([POSITION], [])


def test_a_json_field_may_first_appear_far_down(read):
    row = {"track": "101", "time": NOON, "x": 1.234, "y": 2}
    lines = [json.dumps(row)] * 1000 + [json.dumps(row | {"source": "b", "class": "car"})]
    saved = "\n".join(lines).encode()
    assert read(".ndjson", saved)[0][-1] == POSITION | {"source": "b", "class": "car"}


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_a_file_s_encoding_can_be_named(read, encoding):
    saved = f"id\ttime\tx\ty\nZoë\t{NOON}\t1.234\t2".encode(encoding)
    assert read(".txt", saved, encoding) == ([POSITION | {"track": "Zoë"}], [])
    with pytest.raises(Invalid, match="--encoding"):
        read(".txt", saved)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_repeated_hour_needs_its_option(read, suffix):
    table = [["id", "time", "x", "y"], [1, datetime.fromisoformat("2026-10-25 02:30"), 1, 2]]
    assert "--repeated-hour" in read(suffix, table)[1][0]
    for which, meant in (("first", "00:30Z"), ("second", "01:30Z")):
        assert read(suffix, table, repeated_hour=which)[0][0]["time"] == at(f"2026-10-25T{meant}")


def test_an_abbreviation_settles_the_repeated_hour_and_must_fit_the_season():
    clocks = ["10-25 02:30 CEST", "10-25 02:30 CET", "07-01 12:00 CET"]
    decoded = from_csv("id,time,x,y", *(f"a,2026-{clock},1,2" for clock in clocks))
    assert decoded.rows["time"].to_list() == [at("2026-10-25T00:30Z"), at("2026-10-25T01:30Z")]
    assert list(reasons(decoded)) == [2]


def test_columns_can_be_mapped_joined_and_left_out():
    table = ["Who,Site,Date/Time,East,North,source,class", f"7,B,{NOON},1234,2000,radar,1"]
    column = ["track=badge", "track=site/who", "x=east", "y=North", "source=", "class="]
    decoded = from_csv(*table, column=column, length_unit="mm")
    assert decoded.rows.rows() == [(0, "B/7", at(NOON), None, 1.234, 2, None)]
    with pytest.raises(Invalid, match="No column is named for source"):
        from_csv(*table, column=[*column[:4], "source=camra"])


@pytest.mark.parametrize(
    ("names", "cells", "meant"),
    [
        ("Event", "Access Granted", None),
        ("Event", "Access Denied - No Entry", "denied"),
        ("Event", "Valid card entry", "enter"),
        ("Event", "Invalid card entry", "denied"),
        ("Event", "Request to Exit", "rejected"),
        ("Event", "Door Forced Open", "rejected"),
        ("Event", "AccessNotTaken", "rejected"),
        ("Event", "7", "rejected"),
        ("MessageType,Direction", "CardAdmitted,OutDirection", "exit"),
        ("MessageType,Direction", "CardRejected,InDirection", "denied"),
        ("granted,type,direction", "false,2,in", "denied"),
        ("Result,Event", "Success,Card updated", "rejected"),
        ("Result", "0", "rejected"),
        ("Status", "Not authorised", "denied"),
        ("Event,Status", "Card swipe,Denied", "denied"),
        ("Type,Status", "enter,Denied", "denied"),
        ("Type,Description", "enter,Front door", "enter"),
    ],
)
def test_a_vendor_s_words_for_a_swipe_are_understood_or_rejected(names, cells, meant):
    decoded = from_csv(f"time,card,reader,{names}", f"{NOON},7,r,{cells}", layout=EVENTS)
    assert decoded.rows["type"].to_list() + ["rejected"] * len(decoded.rejected) == [meant]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_finished_visit_becomes_its_events(read, suffix):
    ends = [LOCAL_NOON + timedelta(seconds=s) for s in (90, 0, -1)] + [None]
    table = [["Badge", "Room", "Entry time", "Exit time"]]
    rows, [reason] = read(suffix, table + [["A", "lab", LOCAL_NOON, end] for end in ends])
    happened = [(row["type"], (row["time"] - at(NOON)) / 1e6) for row in rows]
    assert happened == [("enter", 0), ("exit", 90), ("touch", 0), ("enter", 0)]
    assert reason.endswith("end: before the start")


def test_a_visit_may_have_its_date_apart_and_a_length_for_an_end():
    decoded = from_csv("zone,date,start,seconds", "lab,14/03/2026,13:00,1.5", layout=EVENTS)
    assert decoded.rows["time"].to_list() == [at(NOON), at(NOON) + 1_500_000]


ids = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
metres = st.integers(-(10**9), 10**9).map(lambda millimetres: millimetres / 1000)
seconds = st.integers(10**9, 2 * 10**9)


@pytest.mark.parametrize("suffix", SUFFIXES)
@quick
@given(st.lists(st.tuples(ids, seconds, metres, metres), min_size=1, max_size=5), st.booleans())
def test_what_is_written_is_read_back(read, suffix, rows, as_epoch):
    def written(epoch):
        return epoch if as_epoch else datetime.fromtimestamp(epoch, UTC).replace(tzinfo=None)

    table = [["id", "Time (UTC)", "x", "y"], *([i, written(t), x, y] for i, t, x, y in rows)]
    expected = [{"track": i, "time": t * 10**6, "x": x, "y": y} for i, t, x, y in rows]
    assert read(suffix, table) == (expected, [])


@pytest.mark.parametrize("suffix", SUFFIXES)
@quick
@given(st.floats(0, 1), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_gives_rows_or_a_refusal(read, suffix, share, noise):
    saved = content(suffix, [["card", "time", "door", "event"], [1, LOCAL_NOON, "lab", "in"]])
    place = int(share * len(saved))
    with suppress(Refusal):
        read(suffix, saved[:place] + noise + saved[place + len(noise) :])


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=1) | st.dictionaries(ids, inner, max_size=1),
    max_leaves=2,
)


@pytest.mark.parametrize(
    "good",
    [
        {"id": "a", "timestamp": NOON, "x": 1.5, "y": 2, "cam": "c"},
        {"card": "a", "date": "2026-03-14", "time": "13:00", "door": "d", "result": "ok"},
        {"zone": "z", "start": NOON, "seconds": 5},
    ],
    ids=["positions", "events", "visits"],
)
@settings(max_examples=40)
@given(st.integers(0, 14), values)
def test_an_odd_json_value_fares_the_same_in_lines_and_in_an_array(read, good, place, value):
    table = [list(good), list(good.values()), list(good.values())]
    table[2][place % len(good)] = value
    from_lines, from_array = read(".ndjson", table)[0], read(".json", table)[0]
    assert from_lines == from_array
    assert from_lines[0] == read(".json", table[:2])[0][0]


@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=128))
def test_any_camera_s_name_becomes_a_slug_that_stays_as_it_is(name):
    assert pl.Series([as_slug(name)]).str.contains(f"^{SLUG}$")[0]
    assert as_slug(as_slug(name)) == as_slug(name)
