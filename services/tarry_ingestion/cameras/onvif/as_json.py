"""ONVIF's JSON, in which whatever may repeat can be an array or stand alone."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec import field

from tarry.domain.times import Micros
from tarry_ingestion.cameras.messages import Messages, Part, instant
from tarry_ingestion.cameras.onvif.geometry import TO_FRACTIONS, Transformation
from tarry_ingestion.cameras.sightings import Sightings

T = TypeVar("T")


class _Element(Part, rename="pascal"):
    pass


class _Attributes(Part, rename=lambda name: f"@{name}"):
    pass


class _Vector(_Attributes):
    x: float
    y: float


class _Box(_Attributes):
    left: float
    top: float
    right: float
    bottom: float


class _Transformation(_Element):
    scale: _Vector | None = None
    translate: _Vector | None = None


class _Shape(_Element):
    bounding_box: _Box | None = None


class _Type(Part):
    text: str = field(default="", name="#text")
    likelihood: float = field(default=1, name="@Likelihood")


class _Candidate(_Element):
    type: str
    likelihood: float = 1


class _Extension(_Element):
    other_types: _Candidate | list[_Candidate] | None = None


class _Class(_Element):
    type: str | _Type | list[str | _Type] | None = None
    class_candidate: _Candidate | list[_Candidate] | None = None
    extension: _Extension | None = None


class _Appearance(_Element):
    transformation: _Transformation | None = None
    shape: _Shape | None = None
    class_: _Class | None = field(default=None, name="Class")


class _Named(_Element):
    object_id: int | str | None = field(default=None, name="@ObjectId")
    uuid: str | None = field(default=None, name="@UUID")

    @property
    def track(self) -> str:
        return (self.uuid or "") if self.object_id is None else str(self.object_id)


class _Object(_Named):
    parent: int | str | None = field(default=None, name="@Parent")
    parent_uuid: str | None = field(default=None, name="@ParentUUID")
    appearance: _Appearance | None = None
    behaviour: dict[str, msgspec.Raw] | None = None


class _Tree(_Element):
    rename: dict[str, _Named] | list[dict[str, _Named]] | None = None
    delete: _Named | list[_Named] | None = None


class _Frame(_Element):
    time: str = field(name="@UtcTime")
    transformation: _Transformation | None = None
    object: _Object | list[_Object] | None = None
    object_tree: _Tree | None = None


class _Message(_Element):
    frame: _Frame | list[_Frame]


_messages = Messages(_Message)


def read(body: bytes, seen: Sightings) -> None:
    for message in _messages(body):
        for frame in _all(message.frame):
            seen.camera(None)
            time, outer = instant(frame.time), _nested(TO_FRACTIONS, frame.transformation)
            for each in _all(frame.object):
                if each.parent is None and each.parent_uuid is None:
                    _read_object(each, time, outer, seen)
            if tree := frame.object_tree:
                for rename in _all(tree.rename):
                    ids = {side.lower(): named.track for side, named in rename.items()}
                    seen.signal(ids.get("from", ""), time, "rename", ids.get("to", ""))
                for deleted in _all(tree.delete):
                    seen.signal(deleted.track, time, "end")


def _read_object(each: _Object, time: Micros, outer: Transformation, seen: Sightings) -> None:
    looks, behaviour = each.appearance, each.behaviour or ()
    if "Removed" in behaviour:
        return
    if looks and looks.shape and (box := looks.shape.bounding_box):
        edges = _nested(outer, looks.transformation).edges(box.left, box.top, box.right, box.bottom)
        seen.box(each.track, time, _label(looks.class_) if looks.class_ else None, *edges)
    if "Idle" in behaviour:
        seen.signal(each.track, time, "idle")


def _label(class_: _Class) -> str | None:
    """The likeliest of the current form, or else of the deprecated ones."""
    given: Sequence[str | _Type] = _all(class_.type)
    if types := [_Type(each) if isinstance(each, str) else each for each in given]:
        return max(types, key=lambda each: each.likelihood).text
    others = class_.extension.other_types if class_.extension else None
    candidates = [*_all(class_.class_candidate), *_all(others)]
    return max(candidates, key=lambda each: each.likelihood).type if candidates else None


def _nested(outer: Transformation, inner: _Transformation | None) -> Transformation:
    if inner is None:
        return outer
    scale, shift = ((each.x, each.y) if each else None for each in (inner.scale, inner.translate))
    return outer.nesting(scale, shift)


def _all(given: T | list[T] | None) -> Sequence[T]:
    return given if isinstance(given, list) else () if given is None else (given,)
