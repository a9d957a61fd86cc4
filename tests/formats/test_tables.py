import pytest

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import EVENTS
from tests.formats.samples import NOON, at, from_csv, reasons

HEADER = "track,time,x,y"
GOOD = f"007,{NOON},1.5,2"


def times(*written, **options):
    return from_csv("track;time;x;y", *(f"a;{time};1;2" for time in written), **options)


def xs(*written, **options):
    return from_csv("track;time;x;y", *(f"a;{NOON};{x};2" for x in written), **options)


@pytest.mark.parametrize(
    "table",
    [
        f"track;time;x;y\n007;{NOON};1,5;2",
        f"track\ttime\tx\ty\r\n007\t{NOON}\t1.5\t2\r\n",
        f"track|time|x|y\r007|{NOON}|1.5|2\r",
        f'\ufeff"track","time","x","y"\n"007","{NOON}","1,5","2"',
        f' Track , TIME , X , Y \n "007" , {NOON} , 1.5 , 2 ',
        f"Y (m),X (m),note,Timestamp,Track ID\n2,1.5,hello,{NOON},007",
        f"id,badge,time,x,y\n1,007,{NOON},1.5,2",
        f'Export of "hall, east\nsep=,\n,,,\n{HEADER}\n\n,,,\n{GOOD}\n , , , \n',
        f"{HEADER}\n{GOOD}\n{HEADER}",
        f",{HEADER},\n0,{GOOD},",
        f"{HEADER},z\n{GOOD},NA",
        f'{HEADER},note\n{GOOD},"one, ""two""\n\nthree"',
        "track,date,time,x,y\n007,14/03/2026,1:00 PM,1.5,2",
        "track,date,time,x,y\n007,2026-03-14 00:00:00,13:00:00,1.5,2",
        "track,date,x,y\n007,2026-03-14 13:00,1.5,2",
        "track,Time (UTC),x,y\n007,2026-03-14 12:00,1.5,2",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(table):
    decoded = from_csv(table)
    assert not decoded.rejected
    assert decoded.rows.rows() == [(0, "007", at(NOON), None, 1.5, 2.0, None)]


def test_quotes_keep_what_is_inside_them():
    decoded = from_csv(HEADER, f'" a, ""b"" ",{NOON},1,2', f'5" disk,{NOON},1,2')
    assert decoded.rows["track"].to_list() == [' a, "b" ', '5" disk']


def test_an_id_that_went_through_a_float_is_whole_again_or_rejected():
    decoded = from_csv(HEADER, *(f"{id_},{NOON},1,2" for id_ in ("101.0", "1.10", "4.05419E+11")))
    assert decoded.rows["track"].to_list() == ["101", "1.10"]
    assert "rounded by a spreadsheet" in reasons(decoded)[2]


def test_event_types_may_have_capitals_and_touches_need_no_track_column():
    decoded = from_csv("Time,Room,Event", f"{NOON},Lab,TOUCH", layout=EVENTS)
    assert decoded.rows.select("track", "zone", "type").rows() == [("", "Lab", "touch")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (f"a,{NOON},1", "the header has 4 cells, but the row has 3"),
        (f"a,{NOON},1,5,2", "the row has 5"),
        (f'"a,{NOON},1,2', "track: '\"a' has a quote out of place"),
        (f"a,{NOON},,2", "x: missing"),
        (f"a,{NOON},one,2", "x: 'one' is not a number"),
        (f"a,{NOON},1,nan", "y: 'nan' is not a finite"),
        (f"a\0,{NOON},1,2", "NUL"),
        ("a,soon,1,2", "time: 'soon' is not a date and time"),
        ("a,03/04/2026 10:00,1,2", "date_order"),
    ],
)
def test_bad_rows_are_named_by_their_lines_and_cost_only_themselves(bad, cause):
    decoded = from_csv("Title", HEADER, GOOD, "", bad, GOOD, bad, GOOD)
    assert decoded.rows["row"].to_list() == [0, 2, 4]
    assert reasons(decoded)[1].startswith("line 5: ")
    assert reasons(decoded)[3].startswith("line 7: ")
    assert cause in reasons(decoded)[1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "empty"),
        (f"Title\ntrack;when;x;y\n{GOOD}", "No column is named for time.*'when'"),
        (GOOD, "No column is named for track, time, x, y"),
        (f"{HEADER},X\n{GOOD},3", "Two columns are called 'x'"),
    ],
)
def test_a_table_without_a_usable_header_is_refused(table, cause):
    with pytest.raises(Invalid, match=cause):
        from_csv(table)


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-14 13:00",
        "2026-03-14T13:00:00,000",
        "2026/3/14 13:00:00",
        "2026-03-14 12:00:00 UTC",
        "2026-03-14 07:00:00 -0500",
        "2026-03-14 17:30 GMT+5:30",
        "20260314T120000Z",
        "20260314130000",
        "14.03.2026 13.00.00",
        "14/03/26 13:00",
        "3/14/2026, 1:00:00\u202fPM",
        "14-Mar-26 13:00",
        "Saturday, March 14th, 2026 at 1 p.m.",
        "Sat, 14 Mar 2026 12:00:00 GMT",
        "1773489600",
        "1773489600,0",
        "1773489600000",
        "1773489600000000",
        "1773489600000000999",
    ],
)
def test_a_time_may_be_spelled_in_many_ways(written):
    assert times(written).rows["time"].to_list() == [at(NOON)]
    assert times(written, NOON, "1773489600", "?").rows["time"].to_list() == [at(NOON)] * 3


def test_twelve_am_is_midnight_and_epoch_fractions_are_exact():
    assert times("2026-03-14 12:05 AM", "1773489600.000001", "946684800.5").rows[
        "time"
    ].to_list() == [at("2026-03-14T00:05+01:00"), at(NOON) + 1, at("2000-01-01T00:00:00.5Z")]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("2026-10-25 02:30", "--repeated-hour"),
        ("2026-03-29 02:30", "does not exist in Europe/Paris"),
        ("2026-03-14", "no time of day"),
        ("14 March 2026", "not a date and time"),
        ("13:00:00", "no date"),
        ("46095.54", "day number"),
        ("12.5", "too small"),
        ("1.77349E+12", "rounded"),
        ("2026-03-14 25:00", "not a date and time"),
        ("2026-03-14 13:00 PM", "not a date and time"),
        ("2026-03-14 13:00 CST", "--timezone"),
        ("31/02/2026 13:00", "not a date and time"),
    ],
)
def test_a_time_that_names_no_one_instant_is_rejected(written, cause):
    reason = reasons(times(written, NOON))[0]
    assert written in reason
    assert cause in reason


def test_other_dates_or_an_option_settle_the_order_of_day_and_month():
    open_date, april, march = "03/04/2026 12:00Z", "2026-04-03T12:00Z", "2026-03-04T12:00Z"
    assert times(open_date, "13/04/2026 12:00").rows["time"][0] == at(april)
    assert times(open_date, "04/13/2026 12:00").rows["time"][0] == at(march)
    assert times(open_date, date_order="mdy").rows["time"][0] == at(march)
    assert times("03 04 2026 12:00Z", date_order="mdy").rows["time"][0] == at(march)
    assert not times("04/04/2026 12:00").rejected
    with pytest.raises(Invalid, match=r"line 2: time: '03/04/2026 12:00Z'.*--date-order"):
        times(open_date)


def test_a_date_against_the_order_of_its_table_is_rejected():
    decoded = times("13/04/2026 12:00", "04/15/2026 12:00", "14/04/2026 12:00")
    assert list(reasons(decoded)) == [1]
    assert "month first" in reasons(decoded)[1]
    assert "day first" in reasons(times("13/04/2026 12:00", date_order="mdy"))[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "2.345,5"], [1234, 2345.5]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1 234,5", "−2", "1e3", "1'000"], [1234.5, -2, 1000, 1000]),
    ],
)
def test_other_numbers_settle_the_decimal_mark(written, meant):
    assert xs(*written).rows["x"].to_list() == meant


def test_a_number_that_nothing_settles_needs_an_option():
    with pytest.raises(Invalid, match=r"x: '1,234'.*decimal_mark"):
        xs("1,234")
    assert xs("1,234", decimal_mark="comma").rows["x"][0] == 1.234
    assert xs("1,234", decimal_mark="point").rows["x"][0] == 1234


def test_a_point_between_commas_is_a_decimal_point():
    assert from_csv(HEADER, f"a,{NOON},1.234,2").rows["x"][0] == 1.234
