"""A site's zones as geometry: which samples are inside which, and which cross a line."""

from collections.abc import Iterable

import numpy as np
import shapely

from tarry.domain.samples import Flags, Floats, Ints, Samples
from tarry.domain.zones import Zone, ZoneSettings

_RIM = 1 + 1e-9
"""A circle's boundary is inside it, although rounding can put it a hair outside."""

_CELLS_AT_ONCE = 1 << 18


class Plan:
    def __init__(self, zones: Iterable[Zone], y_down: bool) -> None:
        shaped = [zone for zone in zones if zone.settings.has_shape]
        self.areas = [zone for zone in shaped if not zone.settings.line]
        self.lines = [zone for zone in shaped if zone.settings.line]
        self.grace = np.array([zone.grace for zone in self.areas], np.int64)
        self.longest_grace = int(self.grace.max(initial=0))
        self._leftwards = -1 if y_down else 1

        settings = [zone.settings for zone in self.areas]
        self._boxes = np.array([_box(each) for each in settings]).reshape(-1, 4).T[:, :, None]
        self._heights = np.array([each.height or (-np.inf, np.inf) for each in settings]).T
        self._has_heights = any(each.height for each in settings)
        self._circles = np.array([_circle(each) for each in settings]).reshape(-1, 3).T
        self._polygons = np.array(
            [shapely.Polygon(each.polygon, each.holes) for each in settings], dtype=object
        )
        shapely.prepare(self._polygons)

    def inside(self, samples: Samples) -> tuple[Ints, Ints]:
        """Pairs of an index into `areas` and a sample inside that area, sorted in that order."""
        area, row = np.divmod(self._in_boxes(samples.x, samples.y), samples.size)
        x, y = samples.x[row], samples.y[row]
        center_x, center_y, radius = self._circles[:, area]
        inside = (x - center_x) ** 2 + (y - center_y) ** 2 <= radius**2
        inside |= shapely.intersects_xy(self._polygons[area], x, y)
        if self._has_heights:
            inside &= _between(samples.z[row], *self._heights[:, area])
        return area[inside], row[inside]

    def _in_boxes(self, x: Floats, y: Floats) -> Ints:
        """Flat indexes into the table of areas by samples, of which only a part is ever made."""
        at_once, found = _CELLS_AT_ONCE // (len(x) + 1) + 1, [np.zeros(0, np.int64)]
        for first in range(0, len(self.areas), at_once):
            left, bottom, right, top = self._boxes[:, first : first + at_once]
            near = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
            found.append(np.flatnonzero(near) + first * len(x))
        return np.concatenate(found)

    def crossings(self, zone: Zone, samples: Samples, linked: Flags) -> Ints:
        """The samples that are the first on the far side of the zone's line.

        `linked` tells which samples are followed by one of the same track. A sample on the line
        counts as right of it, so that walking through it is one crossing.
        """
        line = zone.settings.line
        assert line is not None
        along_x, along_y = line.end[0] - line.start[0], line.end[1] - line.start[1]
        x, y = samples.x - line.start[0], samples.y - line.start[1]
        side = (along_x * y - along_y * x) * self._leftwards
        left = side > 0
        before = np.flatnonzero(linked[:-1] & (left[:-1] != left[1:]))
        after = before + 1
        share = side[before] / (side[before] - side[after])
        reach = (along_x * x + along_y * y) / (along_x**2 + along_y**2)
        counted = _between(reach[before] + share * (reach[after] - reach[before]), 0, 1)
        if line.direction != "both":
            counted &= left[before] == (line.direction == "left_to_right")
        if zone.settings.height:
            counted &= _between(samples.z[after], *zone.settings.height)
        return after[counted]


def _between(values: Floats, low: Floats | float, high: Floats | float) -> Flags:
    values = np.nan_to_num(values)
    return (values >= low) & (values <= high)


def _circle(settings: ZoneSettings) -> tuple[float, float, float]:
    if settings.circle is None:
        return (np.nan, np.nan, np.nan)
    return (*settings.circle.center, settings.circle.radius * _RIM)


def _box(settings: ZoneSettings) -> tuple[float, float, float, float]:
    if settings.polygon:
        return shapely.Polygon(settings.polygon).bounds
    x, y, radius = _circle(settings)
    return (x - radius, y - radius, x + radius, y + radius)
