"""Frigate's messages on `frigate/events`."""

from typing import Literal

from tarry.domain.times import from_seconds
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.messages import EpochSeconds, Messages, Part
from tarry_ingestion.cameras.sightings import Sightings


class _Object(Part):
    id: str
    camera: str
    frame_time: EpochSeconds
    box: tuple[float, float, float, float]
    label: str | None = None
    end_time: EpochSeconds | None = None
    false_positive: bool = False
    stationary: bool = False
    path_data: tuple[tuple[tuple[float, float], EpochSeconds], ...] | None = None


class _Message(Part):
    type: Literal["new", "update", "end"]
    after: _Object


_messages = Messages(_Message)


def read(body: bytes, options: Options, seen: Sightings) -> None:
    seen.retells = True
    told: set[tuple[str, str, float]] = set()
    for message in _messages(body):
        each = message.after
        seen.camera(each.camera)
        if each.false_positive:
            continue
        # The path comes first: where both tell of one frame, it is what later messages repeat.
        for (x, y), seconds in each.path_data or ():
            if (step := (each.camera, each.id, seconds)) not in told:
                told.add(step)
                seen.point(each.id, from_seconds(seconds), each.label, x, y, in_fractions=True)
        time = from_seconds(each.frame_time)
        seen.box(each.id, time, each.label, *each.box)
        if each.stationary:
            seen.signal(each.id, time, "idle")
        if message.type == "end":
            seen.signal(each.id, max(time, from_seconds(each.end_time or 0)), "end")


_EXAMPLE = {
    "type": "new",
    "after": {
        "id": "101",
        "camera": "hall",
        "label": "person",
        "frame_time": 1772443201.0,
        "box": [512, 216, 768, 540],
    },
}

FORMAT = Format(
    "frigate",
    "Frigate events",
    read,
    "pixels",
    # A still object is told of about once a minute, and one such message may be missed.
    track_timeout_s=150,
    idle_timeout_s=150,
    examples={"event": ("application/json", _EXAMPLE)},
    names_sources=True,
)
