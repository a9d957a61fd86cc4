"""NDJSON: one JSON object a line."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from tarry_ingestion.formats import json_objects, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.json_objects import Broken, Found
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
    for block in source.blocks():
        filled = block["text"].str.strip_chars() != ""
        block = block if filled.all() else block.filter(filled)
        if len(layouts) > 1 and block.height:
            sample = block["text"].head(json_objects.SAMPLE_ROWS)
            layouts = (json_objects.read_one_by_one(list(map(_parse, sample)), layouts).layout,)
        for lines in block.iter_slices(source.batch_rows):
            frame, layout, faults = _read_lines(lines["text"], layouts)
            batch = Batch(layout, frame.to_dict(), lines["line"], lines["progress"][-1], faults)
            timestamps.read_rfc3339(batch)
            yield batch


def _read_lines(texts: pl.Series, layouts: Sequence[Layout]) -> Found:
    # The line ends stay, so that a string left open cannot run on into the next row.
    joined = texts.str.join(",\n").item()
    found = json_objects.read_at_once(f"[{joined}]", layouts)
    if found and found.frame.height == len(texts):
        return found
    return json_objects.read_one_by_one(list(map(_parse, texts)), layouts)


def _parse(line: str) -> object:
    try:
        return json_objects.PARSER.decode(line)
    except json.JSONDecodeError as error:
        return Broken(f"malformed JSON at column {error.colno}: {error.msg}")
    except RecursionError:
        return Broken("JSON nested too deeply")
