"""The best open peer: supervision's `PolygonZone` with a dwell timer. It stores nothing."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import shapely

from bench import scene
from tarry.domain.times import SECOND

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Of OpenCV's absence, which would only draw the zones' masks.
    import supervision

_PIXELS_A_METRE = 20


def rate(rows: pl.DataFrame) -> float:
    """Positions a second, from frames that are already in memory in its own form."""
    zones = [supervision.PolygonZone(_outline(shape)) for shape in scene.zones().values()]
    frames = list(_frames(rows))
    since: list[dict[int, int]] = [{} for _ in zones]
    long_stays = 0
    began = time.perf_counter()
    for instant, ids, detections in frames:
        for number, zone in enumerate(zones):
            inside = ids[zone.trigger(detections)].tolist()
            since[number] = {id_: since[number].get(id_, instant) for id_ in inside}
            long_stays += sum(instant - start > 5 * SECOND for start in since[number].values())
    took = time.perf_counter() - began
    if not long_stays:
        raise RuntimeError("supervision saw nobody stay.")
    return rows.height / took


def _frames(rows: pl.DataFrame) -> Iterator[tuple[int, Any, Any]]:
    """The ids are kept apart: given them, a zone also counts entries, which takes longer."""
    for (instant,), frame in rows.group_by("time", maintain_order=True):
        feet = frame.select("x", "y").to_numpy() * _PIXELS_A_METRE
        boxes = np.hstack([feet - (5, 35), feet + np.array([5, 0])])
        yield instant, frame["track"].cast(pl.Int64).to_numpy(), supervision.Detections(boxes)


def _outline(shape: dict[str, Any]) -> Any:
    if circle := shape.get("circle"):
        points = shapely.Point(circle["center"]).buffer(circle["radius"]).exterior.coords
    else:
        points = shape["polygon"]
    return (np.array(points) * _PIXELS_A_METRE).round().astype(np.int64)
