"""PNG pictures of a learned scene. In pixels y points down, as in the image; in metres, up."""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tarry.domain.errors import NotFound
from tarry.domain.movement.descriptors import AHOT, ORIENTATIONS
from tarry.domain.movement.model import MovementModel
from tarry.domain.movement.patterns import Activity, Path, Region
from tarry.domain.samples import Floats

Colour = tuple[int, int, int]
Spot = tuple[float, float]

_FINE = 2
"""Pillow draws no smooth lines, so everything is drawn larger and then reduced."""
_WIDTH, _MARGIN, _GAP = 1100, 20, 14
_PAPER, _BLANK, _INK = (255, 255, 255), (243, 243, 241), (40, 40, 46)
_EXCITES, _INHIBITS, _TRACK = (222, 92, 36), (58, 122, 190), (28, 46, 92)
_ACTIVITIES: dict[Activity, Colour] = {
    "transit": (226, 104, 72),
    "light_movement": (92, 178, 132),
    "stationary": (78, 118, 204),
}


def hidden_weights(model: MovementModel) -> bytes:
    """A small map for each hidden unit, as in the paper's Figure 2."""
    encoder, inputs = model.patterns.encoder, model.patterns.inputs
    if encoder is None:
        raise NotFound("This model was trained without the autoencoder.")
    columns, rows, layers = model.cells.shape
    weights = np.zeros((len(encoder.bias), *inputs.kept.shape))
    weights[:, inputs.kept] = encoder.weights.T
    units = weights.reshape(len(weights), -1, layers, rows, columns, weights.shape[-1]).sum((1, 2))
    frames = _frames(model, len(units), across=10, top=56, gap=(8, 8))
    sheet = _Sheet(frames[-1].bottom + _MARGIN)
    sheet.text((_MARGIN, 18), f"Hidden units on {inputs.descriptor.upper()}, strongest first", 17)
    sheet.legend({"excites the unit": _EXCITES, "inhibits it": _INHIBITS})
    for frame, unit in zip(frames, units, strict=True):
        _draw_unit(sheet, frame, unit, oriented=inputs.descriptor in ("ahot", "cahot"))
    return sheet.png()


def semantic_map(model: MovementModel) -> bytes:
    """What each part of the scene is used for, and below it each cluster's typical tracks."""
    regions, clusters = model.atlas.regions, model.atlas.clusters
    (whole,) = _frames(model, 1, across=1, top=56, gap=(0, 0))
    frames = _frames(model, len(clusters), across=3, top=whole.bottom + 48, gap=(_GAP, 38))
    sheet = _Sheet(frames[-1].bottom + _MARGIN)
    sheet.text((_MARGIN, 18), "Semantic map: deeper colours are used more", 17)
    sheet.legend({name.replace("_", " "): colour for name, colour in _ACTIVITIES.items()})
    _draw_regions(sheet, whole, regions, strength=1)
    for frame, cluster in zip(frames, clusters, strict=True):
        title = f"Cluster {cluster.cluster}: {cluster.share:.1%} of windows"
        sheet.text((frame.left, frame.top - 20), title, 14)
        _draw_regions(sheet, frame, regions, strength=0.25)
        for path in cluster.tracks:
            sheet.arrow([frame.of_point(point) for point in path], _TRACK, 1.5, 6)
    return sheet.png()


@dataclass(frozen=True)
class _Frame:
    """Where on the sheet the scene is drawn."""

    model: MovementModel
    left: float
    top: float
    width: float
    height: float

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def at(self, along_x: float, along_y: float) -> Spot:
        down = along_y if self.model.units == "px" else 1 - along_y
        return self.left + along_x * self.width, self.top + down * self.height

    def of_point(self, point: tuple[float, ...]) -> Spot:
        low, high = self.model.cells.low[:2], self.model.cells.high[:2]
        return self.at(*(np.subtract(point[:2], low) / np.subtract(high, low)).clip(0, 1))


class _Sheet:
    def __init__(self, height: float) -> None:
        self._image = Image.new("RGB", (_WIDTH * _FINE, math.ceil(height) * _FINE), _PAPER)
        self._draw = ImageDraw.Draw(self._image)

    def text(self, spot: Spot, text: str, size: int) -> None:
        font = ImageFont.load_default(size * _FINE)
        self._draw.text((spot[0] * _FINE, spot[1] * _FINE), text, _INK, font)

    def legend(self, colours: dict[str, Colour]) -> None:
        for number, (name, colour) in enumerate(colours.items()):
            left = _WIDTH - 140 * (len(colours) - number)
            self.box((left, 21), (left + 14, 35), colour)
            self.text((left + 20, 20), name, 14)

    def box(self, corner: Spot, opposite: Spot, colour: Colour, edge: int = 0) -> None:
        corners = np.sort([corner, opposite], axis=0) * _FINE
        self._draw.rectangle(corners.ravel().tolist(), colour, _PAPER, edge)

    def arrow(self, path: Path, colour: Colour, width: float, head: float) -> None:
        points = np.array(path) * _FINE
        self._draw.line(points.ravel().tolist(), colour, round(width * _FINE), "curve")
        angle = math.atan2(*(points[-1] - points[-2])[::-1]) + np.array([0, 2.5, -2.5])
        tip = points[-1] + np.column_stack([np.cos(angle), np.sin(angle)]) * head * _FINE * 0.7
        self._draw.polygon(tip.ravel().tolist(), colour)

    def png(self) -> bytes:
        file = io.BytesIO()
        self._image.reduce(_FINE).save(file, "PNG")
        return file.getvalue()


def _frames(model: MovementModel, count: int, across: int, top: float, gap: Spot) -> list[_Frame]:
    width = (_WIDTH - 2 * _MARGIN + gap[0]) / across - gap[0]
    sides = np.subtract(model.cells.high, model.cells.low)
    # A long corridor is stretched, or nothing in it could be seen.
    height = width * float(np.clip(sides[1] / sides[0], 0.5 if across > 3 else 0.25, 1))
    return [
        _Frame(
            model,
            _MARGIN + number % across * (width + gap[0]),
            top + number // across * (height + gap[1]),
            width,
            height,
        )
        for number in range(count)
    ]


def _draw_regions(sheet: _Sheet, frame: _Frame, regions: list[Region], strength: float) -> None:
    """Of cells above one another, the busiest is seen."""
    sheet.box(frame.at(0, 0), frame.at(1, 1), _BLANK)
    most = max(region.share for region in regions)
    for region in sorted(regions, key=lambda region: region.share):
        depth = strength * (0.3 + 0.7 * math.sqrt(region.share / most))
        colour = _tint(_ACTIVITIES[region.activity], depth)
        sheet.box(frame.of_point(region.low), frame.of_point(region.high), colour, edge=1)


def _draw_unit(sheet: _Sheet, frame: _Frame, weights: Floats, oriented: bool) -> None:
    """An arrow is the heading that most excites the unit in a cell."""
    rows, columns, _ = weights.shape
    sums = weights.sum(axis=2)
    sums /= max(np.abs(sums).max(), 1e-9)
    for (row, column), value in np.ndenumerate(sums):
        colour = _tint(_EXCITES if value > 0 else _INHIBITS, abs(value) ** 1.5)
        corners = (frame.at((column + n) / columns, (row + n) / rows) for n in (0, 1))
        sheet.box(next(corners), next(corners), colour)
    for row, column in np.argwhere(sums > 0.5) if oriented else ():
        headings = weights[row, column, 1 : AHOT.stop].reshape(-1, ORIENTATIONS).sum(axis=0)
        angle = headings.argmax() * 2 * math.pi / ORIENTATIONS
        dx, dy = 0.3 * math.cos(angle), 0.3 * math.sin(angle)
        ends = [((column + 0.5 + n * dx) / columns, (row + 0.5 + n * dy) / rows) for n in (-1, 1)]
        sheet.arrow([frame.at(*end) for end in ends], _INK, 1, 3)


def _tint(colour: Colour, depth: float) -> Colour:
    red, green, blue = (round(b + depth * (c - b)) for b, c in zip(_BLANK, colour, strict=True))
    return red, green, blue
