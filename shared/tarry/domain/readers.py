"""Card readers: what a swipe at each one means."""

import unicodedata
from typing import Literal, NamedTuple

from pydantic import Field

from tarry.domain.errors import Invalid
from tarry.domain.settings import Settings, Slug
from tarry.domain.stays import EventType

_TYPES: dict[str, EventType] = {"in": "enter", "out": "exit", "touch": "touch"}


class ReaderSettings(Settings):
    zone: Slug
    direction: Literal["in", "out", "touch"] | None = Field(
        None, description="Of a granted swipe. Default: whatever each event says."
    )


class CardReader(NamedTuple):
    name: str
    version: int
    settings: ReaderSettings

    def type_of(self, reported: EventType | None) -> EventType:
        """The reader's direction comes first: many systems call every granted swipe an entry."""
        if self.settings.direction and reported != "denied":
            return _TYPES[self.settings.direction]
        if reported is None:
            raise Invalid(f"type: missing, and reader {self.name!r} has no direction")
        return reported


def plainly(name: str) -> str:
    """A reader's id without capitals and spare spaces. Its punctuation may be all that differs."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
