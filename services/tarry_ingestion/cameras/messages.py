"""What the formats share: JSON messages, one or many, and their times."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from tarry.domain.errors import Invalid
from tarry.domain.times import Micros, from_datetime
from tarry_ingestion.formats.batches import shown

T = TypeVar("T")

EpochSeconds = Annotated[float, msgspec.Meta(ge=631_152_000, le=1e11)]


class Part(msgspec.Struct, gc=False):
    """Of a message. Fields that it does not declare are skipped unread."""


class Messages(Generic[T]):
    """One message, an array of them, or several of either in a row."""

    def __init__(self, message: type[T]) -> None:
        shape: Any = message
        # Not strict, because some cameras quote their numbers.
        self._decoder = msgspec.json.Decoder(shape | list[shape], strict=False)

    def __call__(self, body: bytes) -> Iterator[T]:
        for each in self._decoder.decode_lines(body):
            yield from each if isinstance(each, list) else (each,)


def instant(text: str) -> Micros:
    """These formats keep UTC, and not all of them say so."""
    try:
        moment = datetime.fromisoformat(text)
        is_time = ":" in text and 1990 <= moment.year < 9000
    except ValueError:
        is_time = False
    if not is_time:
        raise Invalid(f"time: {shown(text)} is not a time since 1990, like 2026-03-04T09:30:00Z.")
    return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
