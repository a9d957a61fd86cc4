import csv
import io
import json
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.domain.errors import Refusal
from tarry_ingestion.formats import EVENTS, POSITIONS, decode
from tests.formats.samples import NOON, PARIS, POSITION, at, from_csv, from_json, from_ndjson

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)

names = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), min_size=1, max_size=8)
coordinates = st.floats(-1e9, 1e9)
offsets = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
moments = st.builds(
    lambda seconds, micros, zone: datetime.fromtimestamp(seconds, zone).replace(microsecond=micros),
    st.integers(631_152_000, 9_000_000_000),
    st.integers(0, 999_999),
    offsets,
)
positions = st.fixed_dictionaries(
    {
        "track": names,
        "time": moments.map(datetime.isoformat),
        "class": st.none() | names,
        "x": coordinates,
        "y": coordinates,
        "z": st.none() | coordinates,
    }
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=3,
)
odd_rows = st.builds(lambda k, v: POSITION | {k: v}, st.sampled_from(POSITIONS.fields), values)


@st.composite
def damaged(draw, text):
    start = draw(st.integers(0, len(text)))
    end = start + draw(st.integers(0, 6))
    return text[:start] + draw(st.text('0139"\\,;:.+-eTZ {}[]\0é', max_size=3)) + text[end:]


@quick
@given(st.lists(positions, max_size=4), st.sampled_from(",\t|"))
def test_all_formats_give_the_same_columns(rows, separator):
    table = io.StringIO()
    writer = csv.DictWriter(table, POSITIONS.fields, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(rows)
    expected = [row | {"row": i, "time": at(row["time"])} for i, row in enumerate(rows)]
    for decoded in from_json(rows), from_ndjson(*rows), from_csv(table.getvalue()):
        assert decoded.rows.to_dicts() == expected


@quick
@given(positions | odd_rows | damaged(NOON).map(lambda time: POSITION | {"time": time}))
def test_a_json_row_fares_the_same_alone_and_beside_a_bad_one(row):
    alone, beside = from_json([row]), from_json([row, None])
    assert alone.rows.equals(beside.rows)
    assert len(alone.rejected) == len(beside.rejected) - 1


@quick
@given(damaged(json.dumps(POSITION)), damaged(f"a,{NOON},1.5,2"))
def test_a_damaged_line_never_changes_its_neighbours(json_line, csv_line):
    good = f"a,{NOON},1.5,2"
    for decoded in (
        from_ndjson(POSITION, json_line, POSITION),
        from_csv("track,time,x,y", good, csv_line, good),
    ):
        neighbours = decoded.rows.filter(decoded.rows["row"] != 1).drop("row")
        assert neighbours.equals(from_json([POSITION] * 2).rows.drop("row"))


@quick
@given(
    st.sampled_from([b"", b"[", b'[{"track":', b"track;time;x;y;zone;type\n", b"id,date,t,x,y\n"]),
    st.binary(max_size=30) | damaged('a;3/4/26 1:00 PM;1,234;"2";b;exit').map(str.encode),
    st.sampled_from([POSITIONS, EVENTS]),
)
def test_any_bytes_give_rows_or_a_refusal(start, rest, layout):
    for media_type in "application/json", "application/x-ndjson", "text/csv":
        with suppress(Refusal):
            decode(start + rest, media_type, layout, PARIS)
