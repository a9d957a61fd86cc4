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
    if not _OPENING.match(text):
        raise Invalid(
            'The JSON must be one array of objects: [{"track": …}, …]. One object a line is '
            "NDJSON, which goes by application/x-ndjson or .ndjson."
        )
    found = json_objects.read_at_once(text, layouts)
    frame, layout, faults = found or json_objects.read_one_by_one(_elements(text), layouts)
    for start in range(0, frame.height, source.batch_rows):
        end = min(start + source.batch_rows, frame.height)
        part = frame if end - start == frame.height else frame[start:end]
        batch = Batch(layout, part.to_dict(), progress=end / frame.height)
        if faults:
            batch.faults = {i - start: faults[i] for i in range(start, end) if i in faults}
        timestamps.read_rfc3339(batch)
        yield batch


def _elements(text: str) -> list[object]:
    try:
        elements: list[object] = json_objects.PARSER.decode(text)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"The JSON is malformed at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except RecursionError:
        raise Invalid("The JSON is nested too deeply.") from None
    return elements
