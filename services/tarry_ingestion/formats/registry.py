"""The formats, and how a media type or a file's name picks one."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tarry.domain.errors import Refusal
from tarry_ingestion.formats import delimited, json_array, json_lines, parquet, workbooks
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

Reader = Callable[[Input, Sequence[Layout], Reading], Iterator[Batch]]
"""Yields an input's rows in order, in the first of the layouts that its columns fit."""


class UnsupportedFormat(Refusal):
    """No format goes by this media type or file name."""


class Format(NamedTuple):
    read: Reader
    media_types: tuple[str, ...]
    suffixes: tuple[str, ...]


FORMATS = (
    Format(json_array.read, ("application/json",), (".json",)),
    Format(json_lines.read, json_lines.MEDIA_TYPES, (".ndjson", ".jsonl")),
    Format(delimited.read, ("text/csv", "text/tab-separated-values"), (".csv", ".tsv", ".txt")),
    # A small body of these can unpack to any size, so they are read only from the user's own files.
    Format(workbooks.read, (), (".xlsx", ".xlsm")),
    Format(parquet.read, (), (".parquet",)),
)

MEDIA_TYPES = {media_type: each.read for each in FORMATS for media_type in each.media_types}
SUFFIXES = {suffix: each.read for each in FORMATS for suffix in each.suffixes}


@lru_cache(maxsize=64)
def for_media_type(media_type: str) -> tuple[Reader, str]:
    """The reader, and the charset that the media type declares."""
    name = media_type.partition(";")[0].strip().lower()
    if name not in MEDIA_TYPES:
        raise UnsupportedFormat(
            f"The media type {shown(name)} is not supported. Use one of: {', '.join(MEDIA_TYPES)}."
        )
    declared = re.search(r';\s*charset="?([^";\s]+)', media_type.lower())
    return MEDIA_TYPES[name], known_charset(declared[1] if declared else "utf-8")


def known_charset(name: str) -> str:
    if not _is_charset(name):
        raise UnsupportedFormat(f"The charset {shown(name)} is unknown. Use UTF-8.")
    return name


def _is_charset(name: str) -> bool:
    """Python also has codecs that pack or escape, and some of those take quadratic time."""
    try:
        "x".encode(name)
    except (LookupError, ValueError):
        return False
    return not codecs.lookup(name).name.endswith(("idna", "punycode", "escape"))


def for_suffix(suffix: str) -> Reader:
    if suffix not in SUFFIXES:
        raise UnsupportedFormat(
            f"A file's name must end in one of {', '.join(SUFFIXES)}, with .gz after it if it is "
            f"gzipped, not in {shown(suffix)}."
        )
    return SUFFIXES[suffix]
