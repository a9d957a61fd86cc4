"""JSON objects read as a table's rows, so with other systems' names and times.

The name of a nested value is its path: `card.number`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import cells, headers, json_objects
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.headers import Header
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

_SAMPLE_ROWS = 1000
_MAX_NAMES = 1000
_MAX_DEPTH = 4


def find_header(rows: Iterable[object], layouts: Sequence[Layout], reading: Reading) -> Header:
    objects = (row for row in islice(rows, _SAMPLE_ROWS) if isinstance(row, dict))
    filled = (name for row in objects for name, value in _flat(row) if value is not None)
    names = list(dict.fromkeys(filled))[:_MAX_NAMES]
    if not names:
        raise Invalid(
            "No JSON objects were found. NDJSON has one a line, and JSON one array of them."
        )
    header, _ = headers.first_usable([(names, None)], layouts, reading)
    # An optional field may be left out of all the first rows.
    late = [
        name
        for name in (*header.layout.fields, *header.layout.extras)
        if name not in (*header.places, *names, "date") and not reading.names_for(name)
    ]
    places = header.places | {name: len(names) + number for number, name in enumerate(late)}
    return Header(header.layout, [*names, *late], places, ())


def at_once(array: str, header: Header) -> Batch | None:
    """None if the rows must be read one by one."""
    layout = header.layout
    keys = {name: header.cells[place] for name, place in header.places.items()}
    schema = {key: layout.schema.get(name, pl.String()) for name, key in keys.items()}
    if len(schema) < len(keys) or any("." in key for key in schema):
        return None
    texts = [key for name, key in keys.items() if name not in (*layout.numbers, *layout.times)]
    frame = json_objects.read_keys(array, schema, texts)
    if frame is None:
        return None
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    return Batch(layout, {name: frame.get_column(key).alias(name) for name, key in keys.items()})


def one_by_one(rows: Sequence[object], header: Header) -> Batch:
    batch = Batch(header.layout, {})
    objects = []
    for index, row in enumerate(rows):
        try:
            objects.append(dict(_flat(json_objects.as_object(row))))
        except Invalid as fault:
            batch.faults[index] = str(fault)
            objects.append({})
    for name, place in header.places.items():
        cells.put(batch, name, [each.get(header.cells[place]) for each in objects])
    return batch


def _flat(row: dict[str, object], depth: int = 0) -> Iterator[tuple[str, object]]:
    for key, value in reversed(row.items()):
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from ((f"{key}.{path}", inner) for path, inner in _flat(value, depth + 1))
        else:
            yield key, value
