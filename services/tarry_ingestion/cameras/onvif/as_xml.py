"""ONVIF's XML. Each frame is walked once, and only the elements that matter become objects."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from tarry.domain.errors import Invalid, TooLarge
from tarry.domain.times import Micros
from tarry_ingestion.cameras.messages import instant
from tarry_ingestion.cameras.onvif.geometry import TO_FRACTIONS, Pair, Transformation
from tarry_ingestion.cameras.sightings import Sightings
from tarry_ingestion.formats.batches import shown

_TT = "{http://www.onvif.org/ver10/schema}"
_FRAME, _OBJECT, _BOX, _CLASS, _TYPE, _TRANSFORMATION, _BEHAVIOUR, _TREE = (
    _TT + name
    for name in (
        *("Frame", "Object", "BoundingBox", "Class", "Type"),
        *("Transformation", "Behaviour", "ObjectTree"),
    )
)
_ROOTS = {_TT + "MetadataStream", _TT + "VideoAnalytics", _FRAME}
_MAX_TAGS = 1_000_000
"""A tag in the tree takes far more memory than its text."""

_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")


def read(body: bytes, seen: Sightings) -> None:
    for frame in _frames(body):
        seen.camera(None)
        time = instant(frame.get("UtcTime", ""))
        try:
            _read_objects(frame, time, seen)
        except ValueError:
            raise Invalid(
                f"The frame on line {frame.sourceline} has a box, a transformation or a "
                "likelihood that lacks one of its numbers."
            ) from None
        for tree in frame.iterchildren(_TREE):
            _read_tree(tree, time, seen)


def _frames(body: bytes) -> Iterator[Element]:
    if b"<!DOCTYPE" in body:
        raise Invalid("It has a DTD, which is not accepted.")
    if body.count(b"<") > _MAX_TAGS:
        raise TooLarge(f"The body has more than {_MAX_TAGS:,} tags. Send it in parts.")
    # Inside one root, any number of documents can follow one another, and none can have a DTD.
    wrapped = b"<documents>%b</documents>" % _DECLARATION.sub(b"", body)
    parser = etree.XMLParser(
        resolve_entities=False, collect_ids=False, remove_blank_text=True, remove_comments=True
    )
    try:
        documents = etree.fromstring(wrapped, parser)
    except etree.XMLSyntaxError as error:
        raise Invalid(f"The XML is malformed: {error.msg[:200]}.") from None
    if any(text and text.strip() for text in (documents.text, *(each.tail for each in documents))):
        raise Invalid("It has text outside its XML.")
    for root in documents.iterchildren("*"):
        if root.tag not in _ROOTS:
            raise Invalid(f"Its root is {shown(root.tag, 100)}, not {_TT}MetadataStream.")
        for frame in root.iter(_FRAME):
            if next(frame.iterancestors(_FRAME), None) is not None:
                raise Invalid(f"The frame on line {frame.sourceline} is inside another.")
            yield frame


def _read_objects(frame: Element, time: Micros, seen: Sightings) -> None:
    outer = own = TO_FRACTIONS
    track: str | None = None
    box = label = None
    for element in frame.iter(_OBJECT, _BOX, _CLASS, _TRANSFORMATION, _BEHAVIOUR):
        tag = element.tag
        if tag == _OBJECT:
            if track is not None and box:
                seen.box(track, time, label, *own.edges(*box))
            is_part = element.get("Parent") or element.get("ParentUUID")
            track, own, box, label = None if is_part else _track(element), outer, None, None
        elif tag == _BOX:
            box = box or _edges(element)
        elif tag == _CLASS:
            label = label or _label(element)
        elif tag == _TRANSFORMATION:
            own = _nested(outer, element)
            if element.getparent() is frame:
                outer = own
        elif element.find(_TT + "Removed") is not None:
            track = None
        elif track is not None and element.find(_TT + "Idle") is not None:
            seen.signal(track, time, "idle")
    if track is not None and box:
        seen.box(track, time, label, *own.edges(*box))


def _read_tree(tree: Element, time: Micros, seen: Sightings) -> None:
    for rename in tree.iterchildren(_TT + "Rename"):
        # The schema spells `from` and `to` in lower case, and the specification's examples do not.
        ids = {etree.QName(side).localname.lower(): _track(side) for side in rename.iter("*")}
        seen.signal(ids.get("from", ""), time, "rename", ids.get("to", ""))
    for deleted in tree.iterchildren(_TT + "Delete"):
        seen.signal(_track(deleted), time, "end")


def _track(element: Element) -> str:
    return element.get("ObjectId") or element.get("UUID") or ""


def _edges(box: Element) -> tuple[float, float, float, float]:
    get = box.get
    return (
        float(get("left", "")),
        float(get("top", "")),
        float(get("right", "")),
        float(get("bottom", "")),
    )


def _label(class_: Element) -> str | None:
    """The likeliest of the current form, or else of the deprecated ones."""
    if len(class_) == 1 and (only := class_[0]).tag == _TYPE:
        return only.text
    ranked = [
        (float(each.get("Likelihood", 1)), each.text) for each in class_.iterchildren(_TYPE)
    ] or [
        (float(each.findtext(_TT + "Likelihood", "1")), each.findtext(_TYPE))
        for each in class_.iter(_TT + "ClassCandidate", _TT + "OtherTypes")
    ]
    return max(ranked, key=lambda each: each[0])[1] if ranked else None


def _nested(outer: Transformation, inner: Element) -> Transformation:
    return outer.nesting(_pair(inner.find(_TT + "Scale")), _pair(inner.find(_TT + "Translate")))


def _pair(vector: Element | None) -> Pair | None:
    return None if vector is None else (float(vector.get("x", "")), float(vector.get("y", "")))
