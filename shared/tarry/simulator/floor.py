"""The floor plan, in metres. Cameras cover the passages and nothing behind a door.

              printer          offices
entrance =====================+=================  y = 0, from x = 0 to 36
             offices          |       coffee corner
                         server room
"""

from typing import Any

Point = tuple[float, float]

TIMEZONE = "Europe/Paris"

ENTRANCE: Point = (0.0, 0.0)
PRINTER: Point = (14.0, 1.0)
COFFEE_CORNER: Point = (30.0, -2.5)
SERVER_DOOR: Point = (20.0, -8.0)
WASHROOM_DOOR: Point = (2.0, -1.2)
MEETING_DOOR: Point = (36.0, 0.0)
OFFICE_DOORS: list[Point] = [
    *((x, 1.2) for x in (4.0, 9.0, 18.0, 23.0, 28.0, 33.0)),
    *((x, -1.2) for x in (6.0, 11.0, 16.0, 24.0)),
]


def zones() -> dict[str, dict[str, Any]]:
    """Each zone as the API takes it. The empty ones are known only by their card readers."""
    return {
        "printer": {"circle": {"center": list(PRINTER), "radius": 0.5}},
        "coffee-corner": {"polygon": [[28.0, -4.0], [32.0, -4.0], [32.0, -1.2], [28.0, -1.2]]},
        "copier": {},
        "server-room": {},
        "entrance": {},
    }


def route(origin: Point, goal: Point, lane: float) -> list[Point]:
    """Every place opens on the main passage, which is walked `lane` metres off its middle."""
    return [origin, (origin[0], lane), (goal[0], lane), goal]
