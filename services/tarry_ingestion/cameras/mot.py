"""MOTChallenge text: frame, id, left, top, width, height, and up to four more columns."""

from tarry.domain.errors import Invalid
from tarry.domain.times import from_datetime, from_seconds
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.sightings import Sightings

_GROUND_TRUTH_COLUMNS = 9
"""Only then is column 8 a class. With ten, it is a place in the world, or -1."""

_CLASSES = dict(
    enumerate(("person", "person", "car", "bicycle", "motorcycle", "vehicle", "person"), 1)
)
_SCENERY = range(8, 14)
"""Distractors, occluders, reflections and crowds."""

_UNTRACKED = -1


def read(body: bytes, options: Options, seen: Sightings) -> None:
    if not body.strip():
        return
    if options.start is None or options.frame_rate is None:
        raise Invalid("It has only frame numbers, so `start` and `frame_rate` are needed.")
    start = from_datetime(options.start)
    for number, line in enumerate(body.splitlines(), 1):
        if not line.strip():
            continue
        try:
            frame, track, left, top, width, height, *more = map(float, line.split(b",", 10))
            if not (1 <= frame < 1e9 and track.is_integer() and abs(track) < 1e15):
                raise ValueError
            kind = int(more[1]) if len(more) + 6 == _GROUND_TRUTH_COLUMNS else 0
        except (ValueError, OverflowError):
            raise Invalid(
                f"Line {number} is not numbers like frame,id,left,top,width,height, with no header."
            ) from None
        if track == _UNTRACKED:
            raise Invalid(f"Line {number} has the id -1: these are detections, not tracks.")
        if more[:1] != [0] and kind not in _SCENERY:
            seen.camera(None)
            time = start + from_seconds((frame - 1) / options.frame_rate)
            left, top = left - 1, top - 1  # Its pixels count from 1.
            seen.box(
                str(int(track)), time, _CLASSES.get(kind), left, top, left + width, top + height
            )


FORMAT = Format(
    "mot",
    "MOTChallenge text",
    read,
    "pixels",
    track_timeout_s=10,
    examples={"tracks": ("text/plain", "1,101,513,217,256,324,1,-1,-1,-1\n")},
)
