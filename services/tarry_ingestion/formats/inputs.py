"""The bytes that a format reads, as text or as numbered lines."""

import gzip
import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import polars as pl

from tarry.domain.errors import TooLarge

BLOCK_CHARACTERS = 2**21
MAX_LINE_CHARACTERS = 2**24
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, slots=True)
class Input:
    """Can be read any number of times, since a file's end may settle how to read its start."""

    open: Callable[[], IO[bytes]]
    size: int
    batch_rows: int
    charset: str = "utf-8"
    gzipped: bool = False

    def text(self) -> str:
        with self.open() as stored:
            content = gzip.decompress(stored.read()) if self.gzipped else stored.read()
        return content.decode(self.charset).removeprefix(_BYTE_ORDER_MARK)

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """For formats that are read from their end, which gzip cannot seek to."""
        with self.open() as stored:
            if not self.gzipped:
                yield stored
                return
            with TemporaryFile() as copy:
                shutil.copyfileobj(gzip.GzipFile(fileobj=stored), copy)
                copy.seek(0)
                yield copy

    def blocks(self) -> Iterator[pl.DataFrame]:
        """Runs of whole lines: `text`, `line` (from 1) and `progress` (0 to 1)."""
        line, progress = 1, 0.0
        with self._reader() as (reader, stored):
            while block := reader.read(BLOCK_CHARACTERS):
                rest = reader.readline(MAX_LINE_CHARACTERS)
                if len(rest) == MAX_LINE_CHARACTERS:
                    raise TooLarge(f"A line is longer than {MAX_LINE_CHARACTERS:,} characters.")
                block = (block + rest).removeprefix(_BYTE_ORDER_MARK).removesuffix("\n")
                texts = pl.Series([block]).str.split("\n")[0]
                count, reached = len(texts), min(stored.tell() / max(self.size, 1), 1.0)
                yield pl.DataFrame(
                    {
                        "text": texts,
                        "line": np.arange(line, line + count),
                        "progress": np.linspace(progress, reached, count + 1)[1:],
                    }
                )
                line, progress = line + count, reached

    @contextmanager
    def _reader(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        with self.open() as stored:
            content = gzip.GzipFile(fileobj=stored) if self.gzipped else stored
            with io.TextIOWrapper(content, self.charset) as reader:
                yield reader, stored
