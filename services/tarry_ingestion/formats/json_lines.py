"""NDJSON: one JSON object a line."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from tarry_ingestion.formats import json_objects, timestamps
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
    for block in source.blocks():
        filled = block["text"].str.strip_chars() != ""
        block = block if filled.all() else block.filter(filled)
        if len(layouts) > 1 and block.height:
            layouts = (json_objects.recognise(map(_parse, block["text"]), layouts),)
        for lines in block.iter_slices(source.batch_rows):
            batch = _read_lines(lines["text"], layouts[0])
            batch.lines, batch.progress = lines["line"], lines["progress"][-1]
            timestamps.read_rfc3339(batch)
            yield batch


def _read_lines(texts: pl.Series, layout: Layout) -> Batch:
    # The line ends stay, so that a string left open cannot run on into the next row.
    joined = texts.str.join(",\n").item()
    frame = json_objects.read_at_once(f"[{joined}]", layout)
    if frame is not None and frame.height == len(texts):
        return Batch(layout, frame.to_dict())
    return json_objects.read_one_by_one(list(map(_parse, texts)), layout)


def _parse(line: str) -> object:
    try:
        return json_objects.PARSER.decode(line)
    except json.JSONDecodeError as error:
        return Broken(f"malformed JSON at column {error.colno}: {json_objects.complaint(error)}")
    except RecursionError:
        return Broken("JSON nested too deeply")
