"""From a camera's image to the floor: a homography fitted to pairs of points."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from tarry.domain.samples import Flags, Floats
from tarry.domain.settings import Settings
from tarry.domain.zones import Point

_FLAT = 2e-3
"""A singular value that is this small beside the largest would be decided by a click's error."""

_FARTHEST = 50
"""Times as far from the camera as the farthest pair. Past that, a pixel spans many metres."""

_DEGENERATE = "pairs must include four points of which no three lie in a line, on both sides"


class Pair(Settings):
    image: Point = Field(
        description="From the top left, y down: in pixels, or in fractions of the frame."
    )
    floor: Point = Field(description="In the site's metres.")


class Homography(NamedTuple):
    matrix: Floats
    """Scaled so that the third coordinate, the inverse of depth, is 1 at the farthest pair."""

    def apply(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Flags]:
        """The points on the floor, and which of them are this side of the horizon."""
        across, along, nearness = (a * x + b * y + c for a, b, c in self.matrix)
        seen = nearness > 1 / _FARTHEST
        nearness = np.where(seen, nearness, 1)
        # Rounded, so that a repeat is equal whichever machine's algebra made the matrix.
        return (across / nearness).round(4), (along / nearness).round(4), seen


class Calibration(Settings):
    pairs: tuple[Pair, ...] = Field(min_length=4, max_length=200)

    @model_validator(mode="after")
    def _has_a_fit(self) -> Self:
        _fit(self.pairs)
        return self

    @property
    def homography(self) -> Homography:
        return _fit(self.pairs)

    @property
    def in_fractions(self) -> bool:
        """No calibration in pixels fits in the image's first two."""
        return all(abs(value) <= 2 for pair in self.pairs for value in pair.image)

    @property
    def error_m(self) -> float:
        """The root of the mean squared miss. Four pairs always fit exactly."""
        image, floor = _points(self.pairs)
        x, y, _ = self.homography.apply(*image.T)
        return round(float(np.sqrt(((np.c_[x, y] - floor) ** 2).sum(axis=1).mean())), 3)


def _points(pairs: tuple[Pair, ...]) -> tuple[Floats, Floats]:
    return np.array([pair.image for pair in pairs]), np.array([pair.floor for pair in pairs])


@lru_cache(maxsize=4096)
def _fit(pairs: tuple[Pair, ...]) -> Homography:
    """The direct linear transformation, on points that are first centred and scaled."""
    (image, from_image), (floor, from_floor) = map(_normalised, _points(pairs))
    nothing = np.zeros_like(image)
    equations = np.block(
        [[image, nothing, -floor[:, :1] * image], [nothing, image, -floor[:, 1:2] * image]]
    )
    _, strengths, solutions = np.linalg.svd(equations)
    matrix = solutions[-1].reshape(3, 3)
    if strengths[7] < _FLAT * strengths[0] or np.linalg.cond(matrix) > 1 / _FLAT:
        raise ValueError(_DEGENERATE)
    nearness = image @ matrix[2]
    if nearness.min() * nearness.max() <= 0:
        raise ValueError("pairs fit no camera's view of a floor: two of them may be swapped")
    farthest = nearness[np.abs(nearness).argmin()]
    return Homography(np.linalg.inv(from_floor) @ matrix @ from_image / farthest)


def _normalised(points: Floats) -> tuple[Floats, Floats]:
    """Homogeneous points about the origin with a spread of 1, and the matrix that made them."""
    (x, y), (width, depth) = points.mean(axis=0), points.std(axis=0)
    spread = np.linalg.svd(points - (x, y), compute_uv=False)
    if spread[1] <= max(_FLAT * spread[0], 1e-6):
        raise ValueError(_DEGENERATE)
    matrix = np.array([[1 / width, 0, -x / width], [0, 1 / depth, -y / depth], [0, 0, 1]])
    return np.c_[points, np.ones(len(points))] @ matrix.T, matrix
