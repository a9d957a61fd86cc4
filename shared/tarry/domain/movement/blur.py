"""Gaussian smoothing along short axes, as products of small matrices."""

import numpy as np
import numpy.typing as npt

from tarry.domain.movement.cells import Cells

Singles = npt.NDArray[np.float32]


def kernel(size: int, width: float, ring: bool = False) -> Singles:
    """Each row spreads one bin over its neighbours."""
    apart = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    apart = np.minimum(apart, size - apart) if ring else apart
    # Cut off, because products of tiny numbers are slow.
    weights = np.where(apart <= 4 * width, np.exp(-((apart / width) ** 2) / 2), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def spread(values: Singles, cells: Cells, width: float) -> Singles:
    """Over the plane. The second axis is the cell, and `width` is in cells."""
    columns, rows, _ = cells.shape
    along_x = kernel(columns, width).T @ values.reshape(len(values) * rows, columns, -1)
    along_y = kernel(rows, width).T @ along_x.reshape(len(values), rows, -1)
    return along_y.reshape(values.shape)


def over_hours(values: Singles) -> Singles:
    """The first axis is `calendar`'s hour. A first weekend is taken for ordinary days."""
    days = kernel(24, 0.7, ring=True) @ values.reshape(2, 24, -1)
    for kind in (0, 1):
        if not days[kind].any():
            days[kind] = days[1 - kind]
    return days.reshape(values.shape)
