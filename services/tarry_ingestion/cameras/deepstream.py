"""NVIDIA DeepStream's full and minimal schemas, and Metropolis frames."""

import msgspec

from tarry.domain.errors import Invalid
from tarry.domain.times import Micros
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.messages import Messages, Part, instant
from tarry_ingestion.cameras.sightings import Sightings
from tarry_ingestion.formats.batches import shown

_UNTRACKED = frozenset({str(2**64 - 1), "-1"})
_NOT_CLASSES = frozenset(
    {"id", "speed", "direction", "orientation", "bbox", "location", "coordinate"}
    | {"signature", "pose", "embedding", "maskoutline", "SV3DT"}
)


class _Corners(Part):
    topleftx: float
    toplefty: float
    bottomrightx: float
    bottomrighty: float


class _Edges(Part, rename="camel"):
    """Protobuf's JSON leaves zeros out."""

    right_x: float
    bottom_y: float
    left_x: float = 0
    top_y: float = 0


class _Object(Part):
    id: str | int
    bbox: _Edges
    type: str | None = None


class _Sensor(Part):
    id: str | int


class _Message(Part, rename={"at": "@timestamp", "sensor_id": "sensorId"}):
    at: str | None = None
    timestamp: str | None = None
    sensor_id: str | int | None = None
    sensor: _Sensor | None = None
    objects: tuple[str | _Object, ...] = ()
    object: dict[str, msgspec.Raw] | None = None
    """The full schema gives the class as the name of a field."""


_messages = Messages(_Message)
_corners = msgspec.json.Decoder(_Corners, strict=False).decode
_id = msgspec.json.Decoder(str | int).decode


def read(body: bytes, options: Options, seen: Sightings) -> None:
    last_stamp, time = None, 0
    for message in _messages(body):
        stamp = message.at or message.timestamp
        camera = message.sensor.id if message.sensor else message.sensor_id
        if stamp is None or camera is None:
            raise Invalid("It needs `@timestamp` or `timestamp`, and `sensorId` or `sensor.id`.")
        if stamp != last_stamp:
            last_stamp, time = stamp, instant(stamp)
        seen.camera(str(camera))
        if message.object:
            _read_full(message.object, time, seen)
        for each in message.objects:
            if isinstance(each, str):
                _read_minimal(each, time, seen)
            elif (track := str(each.id)) not in _UNTRACKED:
                box = each.bbox
                seen.box(track, time, each.type, box.left_x, box.top_y, box.right_x, box.bottom_y)


def _read_full(fields: dict[str, msgspec.Raw], time: Micros, seen: Sightings) -> None:
    if "id" not in fields or "bbox" not in fields:
        raise Invalid("Its `object` needs `id` and `bbox`.")
    if (track := str(_id(fields["id"]))) not in _UNTRACKED:
        box = _corners(fields["bbox"])
        label = min(fields.keys() - _NOT_CLASSES, default=None)
        seen.box(track, time, label, box.topleftx, box.toplefty, box.bottomrightx, box.bottomrighty)


def _read_minimal(text: str, time: Micros, seen: Sightings) -> None:
    try:
        track, left, top, right, bottom, label = text.split("|", 6)[:6]
        if track not in _UNTRACKED:
            seen.box(track, time, label, float(left), float(top), float(right), float(bottom))
    except ValueError:
        # What follows the label can hold a plate, so it is not repeated.
        start = shown("|".join(text.split("|", 5)[:5]))
        raise Invalid(f"objects: {start} does not begin id|left|top|right|bottom|label.") from None


_TIME = "2026-03-02T09:20:01.000Z"
_MINIMAL = {"@timestamp": _TIME, "sensorId": "hall", "objects": ["101|512|216|768|540|Person"]}
_FULL = {
    "@timestamp": _TIME,
    "sensor": {"id": "hall"},
    "object": {
        "id": "101",
        "person": {"confidence": 0.8},
        "bbox": {"topleftx": 512, "toplefty": 216, "bottomrightx": 768, "bottomrighty": 540},
    },
}

FORMAT = Format(
    "deepstream",
    "DeepStream or Metropolis messages",
    read,
    "pixels",
    # Nothing says that a track has ended, and its trackers give an id up within seconds.
    track_timeout_s=10,
    examples={"minimal": ("application/json", _MINIMAL), "full": ("application/json", _FULL)},
    names_sources=True,
)
