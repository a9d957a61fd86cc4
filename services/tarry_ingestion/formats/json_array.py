"""One JSON array of objects."""

import json
import re
from collections.abc import Iterator, Sequence

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import json_objects, timestamps
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

_OPENING = re.compile(r"\s*\[")


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    text = source.text()
    if not text or text.isspace():
        raise Invalid("The JSON is empty. An array with no rows is [].")
    if not _OPENING.match(text):
        raise Invalid(
            'The JSON must be one array of objects: [{"track": …}, …]. One object a line is '
            "NDJSON, which goes by application/x-ndjson or .ndjson."
        )
    for batch in _batches(text, layouts, source.batch_rows):
        timestamps.read_rfc3339(batch)
        yield batch


def _batches(text: str, layouts: Sequence[Layout], size: int) -> Iterator[Batch]:
    for layout in layouts:
        frame = json_objects.read_at_once(text, layout)
        if frame is None:
            break
        total = frame.height
        if len(layouts) == 1 or all(frame[name].count() for name in layout.required):
            for start in range(0, total, size):
                part = frame if total <= size else frame.slice(start, size)
                yield Batch(layout, part.to_dict(), progress=(start + part.height) / total)
            return

    elements = _elements(text)
    if len(layouts) > 1 and elements:
        layout = json_objects.recognise(elements, layouts)
    for start in range(0, len(elements), size):
        batch = json_objects.read_one_by_one(elements[start : start + size], layout)
        batch.progress = (start + len(batch)) / len(elements)
        yield batch


def _elements(text: str) -> list[object]:
    try:
        elements: list[object] = json_objects.PARSER.decode(text)
    except json.JSONDecodeError as error:
        place, cause = f"line {error.lineno}, column {error.colno}", json_objects.complaint(error)
        raise Invalid(f"The JSON is malformed at {place}: {cause}.") from None
    except RecursionError:
        raise Invalid("The JSON is nested too deeply.") from None
    return elements
