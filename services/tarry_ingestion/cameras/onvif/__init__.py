"""ONVIF scene description, as Profile M cameras send it."""

from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.onvif import as_json, as_xml
from tarry_ingestion.cameras.sightings import Sightings


def read(body: bytes, options: Options, seen: Sightings) -> None:
    (as_xml if body.lstrip().startswith(b"<") else as_json).read(body, seen)


_XML = """<MetadataStream xmlns="http://www.onvif.org/ver10/schema"><VideoAnalytics>
<Frame UtcTime="2026-03-02T09:20:01Z"><Object ObjectId="101"><Appearance>
<Shape><BoundingBox left="-0.2" top="0.4" right="0.2" bottom="-0.5"/></Shape>
<Class><Type>Human</Type></Class>
</Appearance></Object></Frame></VideoAnalytics></MetadataStream>"""
_APPEARANCE = {
    "Shape": {"BoundingBox": {"@left": -0.2, "@top": 0.4, "@right": 0.2, "@bottom": -0.5}},
    "Class": {"Type": "Human"},
}
_OBJECT = {"@ObjectId": 101, "Appearance": _APPEARANCE}
_JSON = {"Frame": [{"@UtcTime": "2026-03-02T09:20:01Z", "Object": [_OBJECT]}]}

FORMAT = Format(
    "onvif",
    "ONVIF scene description",
    read,
    "fractions",
    track_timeout_s=30,
    examples={"xml": ("application/xml", _XML), "json": ("application/json", _JSON)},
)
