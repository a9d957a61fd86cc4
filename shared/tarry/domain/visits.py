"""Visits: what they are made of, and when a source's clock ends them."""

from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from tarry.domain.times import SECOND, Micros
from tarry.domain.zones import Zone

Kind = Literal["track", "crossing", "stay", "touch"]
"""The first two come from positions, the others from zone events."""

LATEST_EXIT = 5 * SECOND
"""A sample outside dates the exit only if it follows the last one inside this closely."""

STAY_STEP = 10 * SECOND
"""Nothing arrives during a badge's stay, so its length is brought up to date this often."""


class Leg(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One track id's part of a visit. It depends on that track's events alone, not on a clock."""

    track_id: int
    track: str
    start: Micros
    last: Micros
    """The last sample inside. For a stay, the exit if there was one, or else the start."""
    next: Micros | None
    """The sample after `last`, if it came within the track timeout. For a stay, its end."""
    class_: str | None = None
    live: bool = True
    """False if its newest evidence was sent as history, which never raises an alert."""
    appeared: tuple[float, float] | None = None
    """Where the track came into being, if that was the leg's first sample."""
    vanished: tuple[float, float] | None = None
    """Where the track was last seen, if that was the leg's last sample."""
    held: Micros | None = None
    """If the track was idle after `last`: until its next sample, its end, or its timeout."""
    ended: bool = False
    """Whether the tracker said after `last` that the id is finished."""
    successor: str | None = None
    """The id that it was then renamed to."""

    @property
    def present_until(self) -> Micros:
        return self.held or self.last


VisitKey = tuple[int, int, Micros, Kind]


class Visit(msgspec.Struct, frozen=True, array_like=True, gc=False):
    zone_id: int
    source_id: int
    kind: Kind
    class_: str | None
    start: Micros
    until: Micros
    """Its end or, while it is open, how far it is known to have lasted."""
    open: bool
    lost: bool
    legs: tuple[Leg, ...]

    @property
    def key(self) -> VisitKey:
        return (self.zone_id, self.legs[0].track_id, self.start, self.kind)

    @property
    def timed(self) -> bool:
        """A lost stay has no known length, so durations and occupation leave it out."""
        return not (self.lost and self.kind == "stay")

    @property
    def runs_on(self) -> bool:
        """Whether, while it is open, it lengthens with the clock although nothing arrives."""
        final = self.legs[-1]
        return self.kind == "stay" or (final.held is not None and final.next is None)

    @property
    def seconds(self) -> float:
        return (self.until - self.start) / SECOND


class Change(NamedTuple):
    """A visit that was added, altered or removed. Both sides have the same key."""

    old: Visit | None
    new: Visit | None
    fresh: bool
    """Whether it may raise an alert. History and rebuilds only correct those that exist."""
    late: bool = False
    """Whether samples may have been added in its midst, and not just at its end."""

    @property
    def visit(self) -> Visit:
        visit = self.new or self.old
        assert visit is not None
        return visit


def assemble(
    zone_id: int, source_id: int, kind: Kind, legs: tuple[Leg, ...], class_: str | None
) -> Visit:
    """The visit as its legs alone show it. `settle` then applies the clock."""
    start, final = legs[0].start, legs[-1]
    if kind == "stay" and final.next is not None:
        lost = final.next != final.last
        return Visit(zone_id, source_id, kind, class_, start, final.next, False, lost, legs)
    is_open = kind in ("track", "stay") and not final.ended
    until = final.last if is_open and final.next is None else final.present_until
    return Visit(zone_id, source_id, kind, class_, start, until, is_open, False, legs)


def ends_after(visit: Visit, zone: Zone, track_timeout: Micros) -> Micros:
    """The last instant at which an open visit stays open without another event."""
    if visit.kind == "stay":
        return visit.start + zone.max_stay
    final = visit.legs[-1]
    if final.next is None:
        return final.held or final.last + track_timeout
    return final.next + zone.grace


def settle(visit: Visit, zone: Zone, track_timeout: Micros, clock: Micros) -> Visit:
    """The visit as it stands when its source's clock shows `clock`."""
    if not visit.open:
        return visit
    deadline = ends_after(visit, zone, track_timeout)
    if visit.runs_on:
        ended = clock > deadline
        return replace(
            visit, until=max(visit.until, min(clock, deadline)), open=not ended, lost=ended
        )
    if clock <= deadline:
        return visit
    final = visit.legs[-1]
    if final.next is None:
        return replace(visit, open=False, lost=True)
    seen_leaving = final.next - final.last <= LATEST_EXIT
    return replace(visit, open=False, until=final.next if seen_leaving else final.present_until)
