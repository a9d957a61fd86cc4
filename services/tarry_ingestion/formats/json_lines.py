"""NDJSON: one JSON object a line."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from tarry_ingestion.formats import json_objects, json_tables, tables, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.json_objects import Broken
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

MEDIA_TYPES = (
    "application/x-ndjson",
    "application/ndjson",
    "application/jsonl",
    "application/x-jsonl",
    "application/jsonlines",
    "application/x-jsonlines",
)


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    if reading.json_as_table:
        yield from _read_as_table(source, layouts, reading)
        return
    [layout] = layouts
    for lines in _filled(source):
        frame = json_objects.read_at_once(_as_array(lines), layout)
        if frame is not None and frame.height == lines.height:
            batch = Batch(layout, frame.to_dict())
        else:
            batch = json_objects.read_one_by_one(list(map(_parse, lines["text"])), layout)
        batch.lines, batch.progress = lines["line"], lines["progress"][-1]
        timestamps.read_rfc3339(batch)
        yield batch


def _read_as_table(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    if next(_filled(source), None) is None:
        return
    objects = (_parse(text) for lines in _filled(source) for text in lines["text"])
    header = json_tables.find_header(objects, layouts, reading)

    def cells() -> Iterator[Batch]:
        for lines in _filled(source):
            batch = json_tables.at_once(_as_array(lines), header)
            if batch is None or len(batch) != lines.height:
                batch = json_tables.one_by_one(list(map(_parse, lines["text"])), header)
            batch.lines, batch.progress = lines["line"], lines["progress"][-1]
            yield batch

    yield from tables.read(cells, header, reading, point_is_usual=True)


def _filled(source: Input) -> Iterator[pl.DataFrame]:
    for block in source.blocks():
        filled = block["text"].str.strip_chars() != ""
        yield from (block if filled.all() else block.filter(filled)).iter_slices(source.batch_rows)


def _as_array(lines: pl.DataFrame) -> str:
    # The line ends stay, so that a string left open cannot run on into the next row.
    joined = lines["text"].str.join(",\n").item()
    return f"[{joined}]"


def _parse(line: str) -> object:
    try:
        return json_objects.PARSER.decode(line)
    except json.JSONDecodeError as error:
        return Broken(f"malformed JSON at column {error.colno}: {json_objects.complaint(error)}")
    except RecursionError:
        return Broken("JSON nested too deeply")
