"""Request bodies and users' files, turned into checked columns."""

from tarry_ingestion.formats.checks import Decoded
from tarry_ingestion.formats.decoding import MAX_ROWS, FilePart, decode, read_file
from tarry_ingestion.formats.layouts import EVENTS, POSITIONS, Layout
from tarry_ingestion.formats.reading import Reading, ReadingOptions
from tarry_ingestion.formats.registry import MEDIA_TYPES, UnsupportedFormat

__all__ = [
    "EVENTS",
    "MAX_ROWS",
    "MEDIA_TYPES",
    "POSITIONS",
    "Decoded",
    "FilePart",
    "Layout",
    "Reading",
    "ReadingOptions",
    "UnsupportedFormat",
    "decode",
    "read_file",
]
