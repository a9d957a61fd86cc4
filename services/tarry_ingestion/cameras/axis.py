"""Axis scene metadata: frames of v1 and of the beta, and the summaries of finished tracks."""

from tarry.domain.errors import Invalid
from tarry.domain.times import Micros
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.messages import Messages, Part, instant
from tarry_ingestion.cameras.sightings import Sightings


class _Box(Part):
    left: float
    top: float
    right: float
    bottom: float


class _Class(Part):
    type: str | None = None
    score: float = 0


class _Detection(Part, rename={"class_": "class"}):
    bounding_box: _Box | None = None
    object_track_id: str | None = None
    track_id: str | int | None = None
    timestamp: str | None = None
    class_: _Class | None = None


class _Event(Part):
    type: str
    object_track_id: str | None = None
    id: str | int | None = None
    from_id: str | None = None
    to_id: str | None = None


class _Frame(Part):
    channel_id: int | None = None
    timestamp: str | None = None
    detections: tuple[_Detection, ...] = ()
    track_events: tuple[_Event, ...] = ()
    observations: tuple[_Detection, ...] = ()
    operations: tuple[_Event, ...] = ()


class _Message(_Frame):
    frame: _Frame | None = None
    id: str | int | None = None
    end_time: str | None = None
    classes: tuple[_Class, ...] = ()
    path: tuple[_Detection, ...] = ()


_messages = Messages(_Message)


def read(body: bytes, options: Options, seen: Sightings) -> None:
    for message in _messages(body):
        frame = message.frame or message
        channel = message.channel_id if frame.channel_id is None else frame.channel_id
        seen.camera(None if channel is None else f"channel {channel}")
        if message.id is not None and message.end_time:
            _read_summary(message, instant(message.end_time), seen)
        elif frame.timestamp and (message.frame or channel is not None or frame.detections):
            _read_frame(frame, instant(frame.timestamp), seen)
        else:
            raise Invalid(
                "It has neither `channel_id` and `timestamp`, nor a `frame` with a `timestamp`, "
                "nor the `id` and `end_time` of a track."
            )


def _read_frame(frame: _Frame, time: Micros, seen: Sightings) -> None:
    for each in frame.detections + frame.observations:
        track = each.object_track_id or each.track_id
        if track is not None and (box := each.bounding_box):
            stamp = each.timestamp
            own = instant(stamp) if stamp and stamp != frame.timestamp else time
            label = each.class_.type if each.class_ else None
            seen.box(str(track), own, label, box.left, box.top, box.right, box.bottom)
    for event in frame.track_events + frame.operations:
        ended = event.object_track_id or event.id
        if event.type in ("TrackEnded", "DeleteOperation") and ended is not None:
            seen.signal(str(ended), time, "end")
        elif event.type.startswith("Rename") and event.from_id and event.to_id:
            seen.signal(event.from_id, time, "rename", event.to_id)


def _read_summary(summary: _Message, end: Micros, seen: Sightings) -> None:
    seen.retells = True
    track = str(summary.id)
    label = max(summary.classes, key=lambda each: each.score, default=_Class()).type
    for step in summary.path:
        if step.timestamp and (box := step.bounding_box):
            time = instant(step.timestamp)
            seen.box(track, time, label, box.left, box.top, box.right, box.bottom)
    seen.signal(track, end, "end")


_EXAMPLE = {
    "channel_id": 1,
    "timestamp": "2026-03-02T09:20:01.000000Z",
    "detections": [
        {
            "object_track_id": "101",
            "bounding_box": {"left": 0.4, "top": 0.3, "right": 0.6, "bottom": 0.75},
            "class": {"type": "Human", "score": 0.8},
        }
    ],
    "track_events": [{"type": "TrackEnded", "object_track_id": "99"}],
}

FORMAT = Format(
    "axis",
    "Axis scene metadata",
    read,
    "fractions",
    # The tracker says when an id ends, and has been seen to resume one after 49 s.
    track_timeout_s=60,
    examples={"frame": ("application/json", _EXAMPLE)},
)
