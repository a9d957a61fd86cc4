"""Episodes: the unbroken stretches of time for which a rule is broken."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from tarry.domain.times import Micros, Span

Severity = Literal["info", "low", "medium", "high", "critical"]

MAX_TRACKS = 20
"""How many of the tracks behind an episode are named."""


class Versions(msgspec.Struct, frozen=True):
    zone: int | None = None
    rule: int | None = None
    model: int | None = None


class Episode(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    versions: Versions
    start: Micros
    end: Micros
    """Exclusive. Episodes of one rule and one subject never overlap."""
    time: Micros
    """When the value passed the threshold."""
    value: float
    threshold: float
    peak: float
    severity: Severity
    message: str
    source: str | None
    tracks: tuple[str, ...]
    subject: tuple[int, ...] = ()
    """The ids of the one person that it is about. Empty if it is about the zone."""
    window: Span | None = None
    """The window in which the threshold was passed."""
    rarity_days: float | None = None
    reason: str | None = None
    place: tuple[float, float] | None = None
    """This and `reason` say what a movement rule saw, and where."""
    count: int = 1
    family: str | None = None
    """Overlapping episodes of one family in one zone are one incident."""
    silenced: bool = False
    redacted: bool = False
    """Whether a track behind it has been erased."""
    id: str = ""
    alert_id: str = ""
    """This and `id` are given once it is stored."""

    def shares_subject(self, other: "Episode") -> bool:
        return self.subject == other.subject or not set(self.subject).isdisjoint(other.subject)

    def overlaps(self, other: "Episode") -> bool:
        return self.start < other.end and other.start < self.end and self.shares_subject(other)


def pair(
    stored: Sequence[Episode], found: Sequence[Episode]
) -> tuple[list[tuple[Episode, Episode]], list[Episode], list[Episode]]:
    """Match what a rule finds now with what it found before: pairs, unmatched stored and found.

    When episodes merge, the earliest lives on. When one splits, its earliest part does.
    """
    waiting = sorted(stored, key=lambda episode: episode.start)
    pairs, new = [], []
    for episode in sorted(found, key=lambda episode: episode.start):
        match = next((old for old in waiting if old.overlaps(episode)), None)
        if match:
            waiting.remove(match)
            pairs.append((match, episode))
        else:
            new.append(episode)
    return pairs, waiting, new
