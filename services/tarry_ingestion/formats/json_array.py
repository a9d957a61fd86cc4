"""One JSON array of objects."""

import json
import re
from collections.abc import Iterator, Sequence

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import json_objects, json_tables, tables, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

_OPENING = re.compile(r"\s*\[")
_OR_NDJSON = "One object a line is NDJSON, which goes by application/x-ndjson or .ndjson."


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    text = source.text()
    if not text or text.isspace():
        raise Invalid("The JSON is empty. An array with no rows is [].")
    if reading.json_as_table:
        yield from _read_as_table(text, source.batch_rows, layouts, reading)
        return
    if not _OPENING.match(text):
        raise Invalid(f'The JSON must be one array of objects: [{{"track": …}}, …]. {_OR_NDJSON}')
    [layout] = layouts
    for batch in _batches(text, layout, source.batch_rows):
        timestamps.read_rfc3339(batch)
        yield batch


def _batches(text: str, layout: Layout, size: int) -> Iterator[Batch]:
    frame = json_objects.read_at_once(text, layout)
    if frame is not None:
        for start in range(0, frame.height, size):
            part = frame if frame.height <= size else frame.slice(start, size)
            yield Batch(layout, part.to_dict())
        return
    elements = _elements(text)
    for start in range(0, len(elements), size):
        yield json_objects.read_one_by_one(elements[start : start + size], layout)


def _read_as_table(
    text: str, size: int, layouts: Sequence[Layout], reading: Reading
) -> Iterator[Batch]:
    if not (elements := _elements(text)):
        return
    header = json_tables.find_header(elements, layouts, reading)

    def cells() -> Iterator[Batch]:
        for start in range(0, len(elements), size):
            batch = json_tables.one_by_one(elements[start : start + size], header)
            batch.progress = (start + len(batch)) / len(elements)
            yield batch

    yield from tables.read(cells, header, reading, point_is_usual=True)


def _elements(text: str) -> list[object]:
    try:
        elements = json_objects.PARSER.decode(text)
    except json.JSONDecodeError as error:
        place, cause = f"line {error.lineno}, column {error.colno}", json_objects.complaint(error)
        hint = f" {_OR_NDJSON}" if cause == "extra data" else ""
        raise Invalid(f"The JSON is malformed at {place}: {cause}.{hint}") from None
    except RecursionError:
        raise Invalid("The JSON is nested too deeply.") from None
    return elements if isinstance(elements, list) else [elements]
