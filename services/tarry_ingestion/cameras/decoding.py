"""From a request's body to a delivery for each camera in it."""

import codecs
import re
from collections import defaultdict
from typing import NamedTuple

import msgspec
import polars as pl

from tarry.domain.errors import Invalid, Refusal, TooLarge
from tarry.domain.rejections import Rejection
from tarry.domain.signals import Signal
from tarry.domain.sources import Tracker
from tarry.projection.receipts import Camera, Delivery
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.sightings import Sightings
from tarry_ingestion.formats import POSITIONS
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.checks import check

MAX_CAMERAS = 500

_COLUMNS = {
    "camera": pl.String,
    "track": pl.String,
    "time": pl.Int64,
    "class": pl.String,
    **dict.fromkeys("xyz", pl.Float64),
    "in_fractions": pl.Boolean,
}


class Decoded(NamedTuple):
    deliveries: list[Delivery]
    rejected: list[Rejection]


def decode(format_: Format, body: bytes, options: Options, source: str | None) -> Decoded:
    """`source` is the one that the caller has named or is bound to, if any."""
    seen = _read(format_, body, options)
    values = list(zip(*seen.rows, strict=True)) or [()] * len(_COLUMNS)
    columns = {
        name: pl.Series(name, column, dtype)
        for (name, dtype), column in zip(_COLUMNS.items(), values, strict=True)
    }
    checked = check(Batch(POSITIONS, {name: columns[name] for name in POSITIONS.fields}), 0)
    rows, kept = checked.rows, checked.rows.get_column("row")
    rows = rows.hstack([columns["in_fractions"].gather(kept)])
    cameras = list(seen.cameras) or [None]
    if len(cameras) == 1:
        by_camera = {cameras[0]: rows}
    else:
        parts = rows.hstack([columns["camera"].gather(kept)]).partition_by(
            "camera", as_dict=True, include_key=False
        )
        by_camera = {camera: parts.get((camera,), rows.clear()) for camera in cameras}
    signals: dict[str | None, list[tuple[int, str, Signal]]] = defaultdict(list)
    for (camera, track, signal), row in seen.signals.items():
        signals[camera].append((row, track, signal))

    names = {camera: _source_name(format_, camera) for camera in cameras}
    if source or not format_.names_sources:
        source = source or "default"
        _check_one_camera(names, source)
        names = dict.fromkeys(sorted(names, key=lambda each: names[each] != source), source)
    deliveries = []
    for camera, name in names.items():
        own = by_camera[camera]
        if own.height or signals[camera]:
            tracker = Tracker(format_.name, camera, format_.track_timeout_s, format_.idle_timeout_s)
            told = Camera(tracker, format_.units, signals[camera], seen.retells)
            deliveries.append(Delivery(name, own, told))
        else:
            deliveries.append(Delivery(name, own.drop("in_fractions")))
    return Decoded(deliveries, checked.rejected)


def cameras_in(format_: Format, body: bytes) -> frozenset[str | None]:
    """Those that it names. One that cannot be read names none."""
    try:
        return frozenset(_read(format_, body, Options()).cameras)
    except Refusal:
        return frozenset()


def _read(format_: Format, body: bytes, options: Options) -> Sightings:
    seen = Sightings(in_fractions=format_.units == "fractions")
    try:
        format_.read(body.removeprefix(codecs.BOM_UTF8), options, seen)
    except (Invalid, msgspec.DecodeError, UnicodeError, RecursionError) as cause:
        raise Invalid(f"The body cannot be read as {format_.title}. {str(cause)[:400]}") from None
    seen.check_size()
    if len(seen.cameras) > MAX_CAMERAS:
        raise TooLarge(f"The body names more than {MAX_CAMERAS} cameras. Send it in parts.")
    return seen


def _source_name(format_: Format, camera: str | None) -> str:
    if camera is None or not format_.names_sources:
        return "default"
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", camera).lstrip("_.-")[:64] or "default"


def _check_one_camera(names: dict[str | None, str], source: str) -> None:
    """Of several cameras, a source can only be meant for the one that has its name."""
    cameras = [camera for camera in names if camera is not None]
    if len(cameras) > 1 and list(names.values()).count(source) != 1:
        raise Invalid(
            f"source: the body has several cameras ({', '.join(map(shown, cameras[:5]))}), and "
            f"they cannot all be {source}. Post each as a source of its own."
        )
