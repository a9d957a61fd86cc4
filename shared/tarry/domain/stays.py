"""From one badge's events in one zone to its stays."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from tarry.domain.times import Micros
from tarry.domain.visits import Leg

EventType = Literal["enter", "exit", "touch", "denied"]

NO_TRACK = "missing, and only a touch may have none"


class ZoneEvent(msgspec.Struct, frozen=True, array_like=True, gc=False):
    zone_id: int
    track_id: int
    track: str
    """Empty for a touch by nobody known, such as a movement detector's."""
    time: Micros
    type: EventType
    source_id: int
    class_: str | None = None
    history: bool = False

    @property
    def key(self) -> tuple[int, int, Micros, EventType]:
        return (self.zone_id, self.track_id, self.time, self.type)

    def leg(self) -> Leg:
        """The leg that this event starts."""
        return Leg(
            self.track_id, self.track, self.time, self.time, None, self.class_, not self.history
        )


class Stay(NamedTuple):
    source_id: int
    leg: Leg


def fold_stays(
    inside: Stay | None,
    events: Iterable[ZoneEvent],
    max_stay: Micros,
    elsewhere: Iterable[Micros] = (),
) -> list[Stay]:
    """The stays that events make, from one that is under way or from none.

    `elsewhere` holds times at which the badge entered another zone of this one's group.
    """
    stays, departures = [], set(elsewhere)
    moments: dict[Micros, dict[EventType, ZoneEvent]] = defaultdict(dict)
    for event in events:
        moments[event.time][event.type] = event
    if inside:
        inside = Stay(inside.source_id, replace(inside.leg, last=inside.leg.start, next=None))

    def end(time: Micros, seen_leaving: bool) -> None:
        nonlocal inside
        if inside:
            last = time if seen_leaving else inside.leg.start
            stays.append(Stay(inside.source_id, replace(inside.leg, last=last, next=time)))
            inside = None

    for time in sorted({*moments, *departures}):
        by_type = moments[time]
        if inside and time > inside.leg.start + max_stay:
            end(inside.leg.start + max_stay, seen_leaving=False)
        if inside and (by_type.pop("exit", None) or time in departures):
            end(time, seen_leaving=True)
        if enter := by_type.get("enter"):
            end(time, seen_leaving=False)
            inside = Stay(enter.source_id, enter.leg())
        if "exit" in by_type:
            end(time, seen_leaving=True)
    return [*stays, inside] if inside else stays
