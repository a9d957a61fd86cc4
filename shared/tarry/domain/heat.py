"""Heat maps: where a scene's positions fall, from a bounded number of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tarry.domain.samples import Floats

CELLS_A_SIDE = 120

_FINEST_CELL = 0.1
_STRAY = 0.0005
"""The share at each edge that has no say in the cells' size, since one glitch can be far away."""


class Sample(NamedTuple):
    points: Floats
    weight: float
    """How many positions each stands for."""


class Heat(NamedTuple):
    cell: float
    cells: Floats
    """Of each that is not empty: its lowest x and y, and its share of the positions."""


def heat(samples: Sequence[Sample]) -> Heat:
    if not samples:
        return Heat(1.0, np.empty((0, 3)))
    points = np.concatenate([each.points for each in samples])
    weights = np.concatenate([np.full(len(each.points), each.weight) for each in samples])
    low = np.quantile(points, _STRAY, axis=0, method="lower")
    high = np.quantile(points, 1 - _STRAY, axis=0, method="higher")
    cell = max(float((high - low).max()) / (CELLS_A_SIDE - 1), _FINEST_CELL)
    edges = low[:, None] + cell * (np.arange(CELLS_A_SIDE + 1) - 0.5)
    places = np.floor((points - edges[:, 0]) / cell)
    kept = ((places >= 0) & (places < CELLS_A_SIDE)).all(axis=1)
    sums = np.bincount((places[kept] @ (CELLS_A_SIDE, 1)).astype(np.int64), weights[kept])
    filled = np.flatnonzero(sums)
    columns, rows = np.divmod(filled, CELLS_A_SIDE)
    shares = sums[filled] / weights.sum()
    return Heat(cell, np.column_stack([edges[0, columns], edges[1, rows], shares]))
