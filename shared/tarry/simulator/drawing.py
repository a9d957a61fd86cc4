"""The office as a picture, drawn from the places that its people walk between."""

from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from tarry.simulator import floor

EXTENT = {"x": (-1.5, 43.5), "y": (-13.5, 7.5)}

_PIXELS_A_METRE = 48
_WALL, _ROOM, _PASSAGE, _TEXT = "#8b95a3", "#eef0f3", "#ffffff", "#7a8594"
_HALF_PASSAGE, _DEPTH, _HALF_DOOR = 1.6, 6.0, 0.4

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


def floor_plan() -> bytes:
    """A PNG file that covers `EXTENT`."""
    size = _pixel(EXTENT["x"][1], EXTENT["y"][0])
    image = Image.new("RGBA", size)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(_PIXELS_A_METRE * 0.5)
    rooms, passages, doors = _layout()
    for box, name in rooms:
        draw.rectangle(_corners(box), _ROOM)
        draw.rectangle(_corners(box, 0.05), outline=_WALL, width=5)
        draw.text(_pixel((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), name, _TEXT, font, "mm")
    # All the outlines come first, so that no wall is left where two passages meet.
    for margin, colour in ((0.05, _WALL), (-0.05, _PASSAGE)):
        for box in passages:
            draw.rectangle(_corners(box, margin), colour)
    for x, y in doors:
        across, along = (0, _HALF_DOOR) if y == 0 else (_HALF_DOOR, 0)
        draw.rectangle(_corners((x - across, y - along, x + across, y + along), 0.08), _PASSAGE)
    file = BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _layout() -> tuple[list[tuple[Box, str]], list[Box], list[floor.Point]]:
    (start, _), (end, _) = floor.ENTRANCE, floor.MEETING_DOOR
    (spur, spur_end), half = floor.SERVER_DOOR, _HALF_PASSAGE
    coffee = [x for x, _ in floor.zones()["coffee-corner"]["polygon"]]
    north = sorted(x for x, y in floor.OFFICE_DOORS if y > 0)
    south = sorted(x for x, y in floor.OFFICE_DOORS if y < 0)
    west = [floor.WASHROOM_DOOR[0], *(x for x in south if x < spur)]
    east = [x for x in south if x > spur]
    offices = [
        *_row(north, start, end, half, _DEPTH),
        *_row(east, spur + 1, min(coffee) - 0.5, -_DEPTH, -half),
    ]
    washroom, *more = _row(west, start, spur - 1, -_DEPTH, -half)
    rooms = [
        *((box, "Office") for box in offices + more),
        (washroom, "Washroom"),
        ((end, -_DEPTH, end + 6, _DEPTH), "Meeting room"),
        ((spur - 4, spur_end - 4.4, spur + 4, spur_end - 0.4), "Server room"),
    ]
    passages = [
        (start, -half, end, half),
        (spur - 1, spur_end - 0.4, spur + 1, 0.0),
        (min(coffee) - 0.5, -_DEPTH, end, 0.0),
    ]
    doors = [(x, half) for x in north] + [(x, -half) for x in west + east]
    return rooms, passages, [*doors, floor.ENTRANCE, floor.MEETING_DOOR, (spur, spur_end - 0.4)]


def _row(doors: Sequence[float], left: float, right: float, bottom: float, top: float) -> list[Box]:
    """A room behind each door, with its walls halfway to the next."""
    walls = [left, *((one + other) / 2 for one, other in pairwise(doors)), right]
    return [(one, bottom, other, top) for one, other in pairwise(walls)]


def _corners(box: Box, margin: float = 0) -> tuple[int, int, int, int]:
    left, bottom, right, top = box
    return (*_pixel(left - margin, top + margin), *_pixel(right + margin, bottom - margin))


def _pixel(x: float, y: float) -> tuple[int, int]:
    across, down = x - EXTENT["x"][0], EXTENT["y"][1] - y
    return round(across * _PIXELS_A_METRE), round(down * _PIXELS_A_METRE)
