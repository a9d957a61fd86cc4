"""A backup is a ZIP file: a manifest, and each table as binary `COPY` data packed with Zstandard.

ZIP gives each member a checksum and ends with an index, so damage and truncation both show.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import msgspec
import pyarrow as pa

from tarry.domain.errors import Conflict, Invalid, Refusal
from tarry.store import schema
from tarry.store.catalog import Columns

FORMAT = 1

Write = Callable[[bytearray], object]

_MANIFEST = "manifest.json"
_BLOCK_BYTES = 1 << 20


class Table(msgspec.Struct):
    columns: Columns
    rows: int


class Edition(msgspec.Struct):
    """The part of a manifest that no later format may change."""

    format: int
    revision: str
    tarry: str


class Manifest(Edition):
    taken_at: datetime
    tables: dict[str, Table]
    sequences: dict[str, int]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())

    @property
    def summary(self) -> str:
        return f"{self.rows:,} rows as of {self.taken_at:%Y-%m-%d %H:%M:%S} UTC"


@contextmanager
def drafting(path: Path, replace: bool = False) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that gets its name once it is whole and on disk."""
    try:
        if path.exists() and not path.is_file():
            raise Invalid(f"{path} is not a file. Give the backup a name, such as tarry.backup.")
        if path.exists() and not replace:
            raise Conflict(f"{path} exists. Choose another name, or add --replace.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tarry-backup-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        directory = os.open(path.parent, os.O_RDONLY)
        os.fsync(directory)
        os.close(directory)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None


def write(file: IO[bytes], manifest: Manifest, save: Callable[[str, Write], None]) -> None:
    """`save` is called for each table, with what to write its blocks to."""
    with ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
        for table in manifest.tables:
            with archive.open(_member(table), "w", force_zip64=True) as member:
                # Frames in a row are one stream.
                save(table, lambda block: member.write(pa.compress(block, "zstd")))


class Archive:
    """Opening it reads all of it, so that a bad one is refused before any database is touched."""

    def __init__(self, path: Path, on_read: Callable[[int], None] = lambda size: None) -> None:
        self.path = path
        try:
            with ZipFile(path) as archive:
                self.manifest = self._understood(archive.read(_MANIFEST))
                for table in self.manifest.tables:
                    with archive.open(_member(table)) as member:
                        while block := member.read(_BLOCK_BYTES):
                            on_read(len(block))
        except Refusal:
            raise
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
        except Exception as error:  # A wrong byte in a header can make zipfile raise nearly any.
            raise Invalid(
                f"{path} is cut short, damaged or not a backup of Tarry's ({error}). "
                "Nothing was restored."
            ) from None

    def blocks(self, table: str, on_read: Callable[[float], None]) -> Iterator[bytes]:
        """`on_read` hears what share of the table has been read."""
        with ZipFile(self.path) as archive, archive.open(_member(table)) as member:
            size = archive.getinfo(_member(table)).file_size
            unpacked = pa.CompressedInputStream(member, "zstd")
            while block := unpacked.read(_BLOCK_BYTES):
                yield block
                on_read(member.tell() / size)

    def _understood(self, text: bytes) -> Manifest:
        edition = msgspec.json.decode(text, type=Edition)
        if edition.format > FORMAT or edition.revision not in schema.revisions():
            raise Conflict(
                f"{self.path} is from a newer Tarry ({edition.tarry}, schema {edition.revision}). "
                "Upgrade Tarry to restore it."
            )
        return msgspec.json.decode(text, type=Manifest)


def _member(table: str) -> str:
    return f"tables/{table}.copy.zst"
