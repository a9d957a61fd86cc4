"""Request bodies that come gzipped."""

import zlib
from collections.abc import Iterator

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

MAX_MEMBERS = 1000
"""Gzip files can be joined end to end. Each join costs a copy, and may add nothing to the size."""

_PIECE_BYTES = 1 << 20
_GZIP = 16 + zlib.MAX_WBITS


def is_gzipped(headers: Headers) -> bool:
    """Refuses any other encoding."""
    named = ",".join(headers.getlist("content-encoding")).lower().replace(",", " ").split()
    encodings = [each for each in named if each != "identity"]
    if encodings not in ([], ["gzip"], ["x-gzip"]):
        detail = "Content-Encoding: send the body as it is, or gzipped once."
        raise HTTPException(415, detail, {"Accept-Encoding": "gzip"})
    return bool(encodings)


def without_encoding(headers: Headers) -> list[tuple[bytes, bytes]]:
    untrue = (b"content-encoding", b"content-length")
    return [(name, value) for name, value in headers.raw if name not in untrue]


class Unpacker:
    def __init__(self) -> None:
        self.size = 0
        """Of all that has been unpacked."""
        self._member = zlib.decompressobj(_GZIP)
        self._members = 0

    def unpack(self, packed: bytes, is_last: bool) -> Iterator[bytes]:
        """In small pieces, so that the caller can stop a body that swells before it has."""
        while packed:
            if self._member.eof or not self._members:
                self._begin_member()
            try:
                piece = self._member.decompress(packed, _PIECE_BYTES)
            except zlib.error:
                raise HTTPException(
                    400, "The body is not the gzip that it is said to be."
                ) from None
            self.size += len(piece)
            yield piece
            packed = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
        if is_last and self._members and not self._member.eof:
            raise HTTPException(400, "The gzipped body is cut short.")

    def _begin_member(self) -> None:
        self._member = zlib.decompressobj(_GZIP)
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise HTTPException(413, f"The body joins more than {MAX_MEMBERS} gzip files.")
