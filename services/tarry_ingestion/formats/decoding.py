"""The two ways in: a request's body at once, and a file part by part."""

import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tarry.domain.errors import Invalid, TooLarge
from tarry_ingestion.formats import registry
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.checks import Decoded, check
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import EVENTS, LAYOUTS, VISITS, Layout
from tarry_ingestion.formats.reading import Reading

MAX_ROWS = 200_000


@dataclass(frozen=True)
class FilePart:
    layout: Layout
    decoded: Decoded
    """Its rows are numbered from the start of the file. Visits have become events."""
    progress: float
    """From 0 to 1, which the last part has."""


def decode(body: bytes, media_type: str, layout: Layout, reading: Reading) -> Decoded:
    read, charset = registry.for_media_type(media_type)
    source = Input(lambda: io.BytesIO(body), len(body), MAX_ROWS + 1, charset)
    is_table = reading.json_as_table or "json" not in media_type.partition(";")[0].lower()
    layouts = (VISITS, EVENTS) if layout is EVENTS and is_table else (layout,)
    parts, count = [], 0
    try:
        for batch in read(source, layouts, reading):
            if count + len(batch) > MAX_ROWS:
                raise TooLarge(f"The body has more than {MAX_ROWS:,} rows. Send it in parts.")
            parts.append(check(batch, count))
            count += len(batch)
    except UnicodeError:
        raise Invalid(
            f"The body is not {charset.upper()} text. Send UTF-8, or name its encoding with "
            "charset= in the Content-Type."
        ) from None
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return check(Batch.blank(layout, 0), 0)
    rows = pl.concat([part.rows for part in parts], rechunk=True)
    return Decoded(rows, [rejection for part in parts for rejection in part.rejected])


def read_file(
    path: Path, reading: Reading, batch_rows: int = 50_000, charset: str = "utf-8"
) -> Iterator[FilePart]:
    """Parts of at most `batch_rows` rows. A file without rows has no parts."""
    name = path.name.lower()
    read = registry.for_suffix(Path(name.removesuffix(".gz")).suffix)
    reading, charset = replace(reading, json_as_table=True), registry.known_charset(charset)
    held, count = None, 0
    try:
        size = path.stat().st_size
        source = Input(lambda: path.open("rb"), size, batch_rows, charset, name.endswith(".gz"))
        for batch in read(source, LAYOUTS, reading):
            if held:
                yield held
            held = FilePart(batch.layout, check(batch, count), batch.progress)
            count += len(batch)
    except UnicodeError:
        raise Invalid(
            f"The file is not {charset.upper()} text. Save it as UTF-8, or name its encoding, as "
            "in --encoding windows-1252 or --encoding utf-16."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(f"The file cannot be read: {cause}.") from None
    if held:
        yield replace(held, progress=1.0)
