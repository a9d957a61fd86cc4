"""Chunks of the log that are read more than once."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from tarry.domain.samples import Samples, Stretches


class Spool:
    """The first pass is copied to a file for the others, which so see nothing that arrives later.

    A snapshot would do that too, but one held for minutes slows every write to the database.
    """

    def __init__(self, chunks: Iterable[Samples], file: IO[bytes]) -> None:
        self._chunks, self._file = iter(chunks), file
        self._sizes: list[int] = []

    def __iter__(self) -> Iterator[Stretches]:
        self._file.seek(0)
        for size in self._sizes:
            *arrays, class_ = pl.read_ipc(self._file.read(size)).get_columns()
            columns = [each.to_numpy(writable=True) for each in arrays]
            yield Stretches.of_whole_tracks(Samples._make([*columns, class_]))
        for chunk in self._chunks:
            packed = io.BytesIO()
            pl.DataFrame(chunk._asdict()).write_ipc(packed, compression="lz4")
            self._sizes.append(self._file.write(packed.getbuffer()))
            yield Stretches.of_whole_tracks(chunk)
