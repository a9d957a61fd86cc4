"""The same sightings, written in each format. A box is in pixels of a frame of `FRAME`."""

import json
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from tests.api import ORIGIN, at

FRAME = (1024, 512)
FLAT = {
    "pairs": [
        {"image": [x, y], "floor": [x / 32, y / 32]} for x in (0, FRAME[0]) for y in (0, FRAME[1])
    ]
}
"""Looks straight down, at 32 pixels a metre."""


class Seen(NamedTuple):
    track: str
    time: float
    x: float = 160
    y: float = 160
    label: str = "Human"

    @property
    def box(self):
        return [self.x - 8, self.y - 32, self.x + 8, self.y]

    @property
    def fractions(self):
        edges = zip(("left", "top", "right", "bottom"), self.box, FRAME * 2, strict=True)
        return {name: edge / size for name, edge, size in edges}


def onvif_frame(time, content):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<tt:MetadataStream xmlns:tt="http://www.onvif.org/ver10/schema"><tt:VideoAnalytics>'
        f'<tt:Frame UtcTime="{at(time)}"><tt:Transformation><tt:Translate x="-1" y="1"/>'
        f'<tt:Scale x="{2 / FRAME[0]}" y="{-2 / FRAME[1]}"/></tt:Transformation>'
        f"{content}</tt:Frame></tt:VideoAnalytics></tt:MetadataStream>"
    )


def onvif_xml(seen, behaviour=""):
    box = 'left="{}" top="{}" right="{}" bottom="{}"'.format(*seen.box)
    return onvif_frame(
        seen.time,
        f"<tt:Object ObjectId={quoteattr(seen.track)}><tt:Appearance>"
        f"<tt:Shape><tt:BoundingBox {box}/></tt:Shape>"
        f"<tt:Class><tt:Type>{seen.label}</tt:Type></tt:Class></tt:Appearance>"
        f"<tt:Behaviour>{behaviour}</tt:Behaviour></tt:Object>",
    )


def onvif_json(seen, **more):
    signs = {"left": 1, "top": -1, "right": 1, "bottom": -1}
    box = {f"@{name}": str((2 * edge - 1) * signs[name]) for name, edge in seen.fractions.items()}
    looks = {"Shape": {"BoundingBox": box}, "Class": {"Type": {"#text": seen.label}}}
    each = {"@ObjectId": seen.track, "Appearance": looks, **more}
    return json.dumps({"Frame": {"@UtcTime": at(seen.time), "Object": each}})


def _axis(seen, id_field):
    return {id_field: seen.track, "bounding_box": seen.fractions, "class": {"type": seen.label}}


def axis(seen, channel=1, **more):
    detections = [_axis(seen, "object_track_id")]
    frame = {"channel_id": channel, "timestamp": at(seen.time), "detections": detections}
    return json.dumps(frame | more)


def axis_beta(seen):
    frame = {"timestamp": at(seen.time), "observations": [_axis(seen, "track_id")]}
    return json.dumps({"frame": frame}, indent=1)


def deepstream_minimal(seen, camera="hall"):
    each = "|".join(map(str, (seen.track, *seen.box, seen.label, "#", "AB-123", 0.9)))
    return json.dumps({"@timestamp": at(seen.time), "sensorId": camera, "objects": [each]})


def deepstream_full(seen):
    corners = ("topleftx", "toplefty", "bottomrightx", "bottomrighty")
    each = {"id": seen.track, seen.label: {}, "bbox": dict(zip(corners, seen.box, strict=True))}
    return json.dumps({"@timestamp": at(seen.time), "sensor": {"id": "hall"}, "object": each})


def metropolis(seen):
    box = dict(zip(("leftX", "topY", "rightX", "bottomY"), seen.box, strict=True))
    each = {"id": seen.track, "type": seen.label, "bbox": box, "coordinate": None}
    return json.dumps({"timestamp": at(seen.time), "sensorId": "hall", "objects": [each]})


def epoch(time):
    return ORIGIN.timestamp() + time


def frigate(seen, type_="update", **more):
    after = {"id": seen.track, "camera": "hall", "label": seen.label, "box": seen.box}
    return json.dumps({"type": type_, "after": after | {"frame_time": epoch(seen.time)} | more})


def scenescape(seen, **more):
    each = {"id": seen.track, "category": seen.label, "translation": [seen.x, seen.y, 0], **more}
    return json.dumps({"id": "hall", "timestamp": at(seen.time), "objects": [each]})


WRITERS = {
    onvif_xml: "onvif",
    onvif_json: "onvif",
    axis: "axis",
    axis_beta: "axis",
    deepstream_minimal: "deepstream",
    deepstream_full: "deepstream",
    metropolis: "deepstream",
    frigate: "frigate",
    scenescape: "scenescape",
}


def send(site, format_, *messages, headers=None, **query):
    path = f"{site.path}/positions/{format_}"
    return site.http.post(path, content="\n".join(messages), params=query, headers=headers)
