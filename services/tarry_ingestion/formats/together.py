"""Polars takes as long over one row as over hundreds, so small JSON bodies are decoded as one."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np
import polars as pl

from tarry.domain.errors import Refusal
from tarry.domain.rejections import Rejection
from tarry_ingestion.formats.checks import Decoded
from tarry_ingestion.formats.decoding import decode
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

MEDIA_TYPE = "application/json"
SMALL_BYTES = 16 << 10

_LINGER_S = 0.006
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_READING = Reading("UTC")  # Native times carry their offsets.


class Together:
    """Gathers the bodies that arrive in one turn of the event loop, or within a moment."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._waiting: list[tuple[bytes, asyncio.Future[Decoded | None]]] = []

    async def decode(self, body: bytes, linger: bool = False) -> Decoded | None:
        """None if the body is to be decoded alone. `linger` if it would have to queue anyway."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(_LINGER_S if linger else 0, self._answer)
        answer: asyncio.Future[Decoded | None] = loop.create_future()
        self._waiting.append((body, answer))
        return await answer

    def _answer(self) -> None:
        waiting, self._waiting = self._waiting, []
        decoded: list[Decoded | None] = [None] * len(waiting)
        try:
            if len(waiting) > 1:
                decoded = decode_together([body for body, _ in waiting], self._layout)
        finally:
            for (_, answer), each in zip(waiting, decoded, strict=True):
                if not answer.cancelled():
                    answer.set_result(each)


def decode_together(bodies: Sequence[bytes], layout: Layout) -> list[Decoded | None]:
    """What each body gives alone, or None for one that is empty or may be refused as a whole."""
    # Each is first known to be one whole array, so no body can add rows to another's.
    counts = np.array([_count(body) for body in bodies])
    inner = (body.strip()[1:-1] for body, count in zip(bodies, counts, strict=True) if count)
    try:
        decoded = decode(b"[%b]" % b",".join(inner), MEDIA_TYPE, layout, _READING)
    except Refusal:
        return [None] * len(bodies)

    ends, rows = counts.cumsum(), decoded.rows
    firsts, numbers = ends - counts, rows.get_column("row").to_numpy()
    own_numbers = numbers - firsts[ends.searchsorted(numbers, "right")]
    rows.replace_column(0, pl.Series("row", own_numbers))
    starts, stops = (numbers.searchsorted(edges).tolist() for edges in (firsts, ends))
    rejected: list[list[Rejection]] = [[] for _ in bodies]
    for rejection in decoded.rejected:
        index = ends.searchsorted(rejection.row, "right")
        rejected[index].append(Rejection(rejection.row - int(firsts[index]), rejection.reason))
    return [
        Decoded(rows.slice(start, stop - start), own) if count else None
        for count, start, stop, own in zip(counts.tolist(), starts, stops, rejected, strict=True)
    ]


def _count(body: bytes) -> int:
    with suppress(msgspec.DecodeError, RecursionError):
        return len(_ARRAY.decode(body))
    return 0
