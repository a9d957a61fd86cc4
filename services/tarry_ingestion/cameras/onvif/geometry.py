"""ONVIF's coordinates run from -1 to 1 with y up, once a frame's transformations are applied."""

from typing import NamedTuple, Self

Pair = tuple[float, float]


class Transformation(NamedTuple):
    scale_x: float
    scale_y: float
    shift_x: float
    shift_y: float

    def nesting(self, scale: Pair | None, shift: Pair | None) -> Self:
        (scale_x, scale_y), (x, y) = scale or (1, 1), shift or (0, 0)
        return type(self)(
            scale_x * self.scale_x,
            scale_y * self.scale_y,
            x * self.scale_x + self.shift_x,
            y * self.scale_y + self.shift_y,
        )

    def edges(
        self, left: float, top: float, right: float, bottom: float
    ) -> tuple[float, float, float, float]:
        a, b, x, y = self
        return left * a + x, top * b + y, right * a + x, bottom * b + y


TO_FRACTIONS = Transformation(0.5, -0.5, 0.5, 0.5)
