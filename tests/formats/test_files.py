import gzip
import json

import polars as pl
import pytest

from tarry.domain.errors import Invalid, TooLarge
from tarry_ingestion.formats import EVENTS, POSITIONS, UnsupportedFormat, inputs, read_file
from tests.formats.samples import EVENT, NOON, PARIS, POSITION, at


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads in tiny blocks, so that small files cross the seams that big ones do."""
    monkeypatch.setattr(inputs, "BLOCK_CHARACTERS", 64)

    def read(name, text):
        content = text.encode() if isinstance(text, str) else text
        path = tmp_path / name
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return list(read_file(path, PARIS, batch_rows=2))

    return read


def rows_of(parts):
    return pl.concat(part.decoded.rows for part in parts)


def written(suffix, rows):
    if suffix == ".json":
        return json.dumps(rows)
    if suffix in (".ndjson", ".jsonl"):
        return "\n".join(map(json.dumps, rows))
    lines = [rows[0], *(row.values() for row in rows)]
    return "\n".join("\t".join(map(str, line)) for line in lines)


@pytest.mark.parametrize("packing", ["", ".gz"])
@pytest.mark.parametrize("suffix", [".CSV", ".tsv", ".txt", ".json", ".ndjson", ".jsonl"])
@pytest.mark.parametrize(("row", "layout"), [(POSITION, POSITIONS), (EVENT, EVENTS)])
def test_a_file_comes_in_parts_that_number_its_rows_throughout(read, suffix, packing, row, layout):
    rows = [row, row, row, row | {"time": "soon"}, row]
    parts = read(f"export{suffix}{packing}", written(suffix, rows))
    assert all(part.layout is layout and part.decoded.rows.height <= 2 for part in parts)
    assert rows_of(parts)["row"].to_list() == [0, 1, 2, 4]
    assert [each.row for part in parts for each in part.decoded.rejected] == [3]
    progress = [part.progress for part in parts]
    assert progress == sorted(progress)
    assert 0 < progress[0] <= progress[-1] == 1


def test_progress_follows_the_rows_through_a_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(written(".csv", [POSITION] * 1000))
    progress = [part.progress for part in read_file(path, PARIS, batch_rows=250)]
    assert progress == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.01)


def test_the_end_of_a_file_settles_how_its_start_is_read(read):
    lines = ["track;time;x;y", *["a;03/04/2026 12:00Z;1.234;2"] * 6, "a;04/13/2026 12:00Z;0,5;2"]
    first = rows_of(read("a.csv", "\n".join(lines))).row(0, named=True)
    assert (first["time"], first["x"]) == (at("2026-03-04T12:00Z"), 1234)


@pytest.mark.parametrize("breaks", [1, 10, 45])
def test_quoted_cells_may_run_over_many_lines(read, breaks):
    note = '"' + "ab\n" * breaks + '"'
    row = f"{note},a,{NOON},1,2,{note}\n"
    parts = read("a.csv", "note,track,time,x,y,more\n" + row * 3)
    assert rows_of(parts)["row"].to_list() == [0, 1, 2]


def test_a_long_title_may_fill_a_block(read):
    assert read("a.csv", f"{'Report ' * 20}\ntrack,time,x,y\na,{NOON},1,2")


def test_broken_first_lines_do_not_hide_the_layout(read):
    parts = read("a.ndjson", f"{json.dumps(EVENT)[20:]}\n{json.dumps(EVENT)}")
    assert rows_of(parts)["row"].to_list() == [1]


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", "[]"), ("a.jsonl", "\n"), ("a.csv", "time,zone,type")]
)
def test_a_file_without_rows_has_no_parts(read, name, text):
    assert read(name, text) == []


@pytest.mark.parametrize(
    ("name", "content", "refusal", "cause"),
    [
        ("a.pdf", "", UnsupportedFormat, r"\.csv"),
        ("a.xlsx", "PK", Invalid, "Excel"),
        ("a.parquet.gz", "PAR1", Invalid, "Parquet"),
        ("a.csv", "track,é".encode("utf-16"), Invalid, "UTF-8"),
        ("a.csv.GZ", "not packed", Invalid, "gzip"),
        ("a.csv.GZ", gzip.compress(b"track,time,x,y\n", mtime=0)[:-9], Invalid, "ended"),
        ("a.json", '[{"who": 1}]', Invalid, "positions need.*'who'"),
        ("a.jsonl", "hello", Invalid, "No JSON objects"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(read, name, content, refusal, cause):
    with pytest.raises(refusal, match=cause):
        read(name, content)


def test_a_line_has_a_limit_of_length(read, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(TooLarge, match="line"):
        read("a.csv", "a" * 200)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Invalid, match="No such file"):
        next(read_file(tmp_path / "a.csv", PARIS))
