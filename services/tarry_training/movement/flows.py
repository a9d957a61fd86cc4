"""Counts how a scene is walked, and smooths the counts as far as held-out tracks call for."""

import numpy as np

from tarry.domain.movement.blur import Singles, kernel, over_hours, spread
from tarry.domain.movement.calendar import HOURS
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.flow import BANDS, HEADINGS, Flow, states
from tarry.domain.movement.kinds import KINDS
from tarry.domain.movement.steps import Steps
from tarry.domain.samples import Flags, Floats, Ints
from tarry_training.movement.survey import Survey

FOLDS = 5

_CELLS = 1500
_MOST_ALONG = 120
_MARGIN = 3
_LONGEST_STAY_S = 2.0
"""What one track can teach about one cell, so that a phantom does not become usual."""
_EVERYWHERE = 1e3
_BLURS = [
    # In cells, headings and bands.
    (0.5, 0.4, 0.5),
    (1, 0.5, 0.6),
    (2, 0.5, 0.6),
    (4, 0.6, 0.8),
    (1, 1.5, 1.5),
    (2.5, 2, 1.5),
    (1.5, _EVERYWHERE, 1),
    (_EVERYWHERE, 1, 1),
    (_EVERYWHERE, _EVERYWHERE, _EVERYWHERE),
]
_MOST_STATES_FOR_WEIGHING = 20_000


class Counts:
    """Seconds of movement, in folds, so that each fold can be scored by the others."""

    def __init__(self, survey: Survey) -> None:
        self.cells = _square_cells(survey)
        size = self.cells.size
        self._states = np.zeros((FOLDS, len(KINDS), size, HEADINGS, BANDS), np.float32)
        self._hours = np.zeros((FOLDS, HOURS, size), np.float32)
        self._entries = np.zeros((FOLDS, size), np.float32)
        self._turns = np.zeros((FOLDS, size), np.float32)

    def add(self, fold: int, steps: Steps, vehicle: Flags, hour: Ints) -> None:
        size, cell = self.cells.size, self.cells.of(steps)
        _, stay = np.unique(steps.stretch * size + cell, return_inverse=True)
        share = (_LONGEST_STAY_S / np.bincount(stay, steps.seconds).clip(_LONGEST_STAY_S))[stay]
        for counts, index, amount in [
            (self._states, states(steps, vehicle, cell, size), steps.seconds),
            (self._hours, hour * size + cell, steps.seconds),
            (self._entries, cell, steps.appears * 1.0),
            (self._turns, cell, steps.doubling_back()),
        ]:
            flat = counts[fold].reshape(-1)
            flat += np.bincount(index, amount * share, len(flat))

    def flows(self) -> tuple[Flow, list[Flow]]:
        """That of all the tracks, and for each fold that of the other folds."""
        parts = [np.arange(FOLDS) != fold for fold in range(FOLDS)]
        weights = self._weights(parts)
        whole = self._flow(np.ones(FOLDS, np.bool_), weights)
        return whole, [self._flow(part, weights) for part in parts]

    def _weights(self, parts: list[Flags]) -> Floats:
        """The mixture of blurs under which each fold is likeliest, given the others."""
        rows, amounts = [], []
        for part, held_out in zip(parts, self._states, strict=True):
            seen = np.flatnonzero(held_out)
            seen = seen[:: len(seen) // _MOST_STATES_FOR_WEIGHING + 1]
            counts = self._states[part].sum(axis=0)
            rows.append([self._blurred(counts, *blur).reshape(-1)[seen] for blur in _BLURS])
            amounts.append(held_out.reshape(-1)[seen])
        likelihoods, amount = np.concatenate(rows, axis=1), np.concatenate(amounts)
        weights = np.full(len(_BLURS), 1 / len(_BLURS))
        for _ in range(60):
            # The second more for each keeps what was never seen possible.
            weights = weights * (likelihoods @ (amount / (weights @ likelihoods))) + 1
            weights /= weights.sum()
        return weights

    def _flow(self, part: Flags, weights: Floats) -> Flow:
        counts = self._states[part].sum(axis=0)
        shares = np.zeros_like(counts)
        for weight, blur in zip(weights.tolist(), _BLURS, strict=True):
            shares += weight * self._blurred(counts, *blur)
        hours = self._around(self._hours[part].sum(axis=0), 3)
        turns = self._around(self._turns[part].sum(axis=0), 1)
        seconds = self._around(counts.sum(axis=(0, 2, 3)), 1)
        return Flow(
            self.cells,
            np.log(shares).astype(np.float16),
            _untimely(hours),
            self._no_entrance(self._entries[part].sum(axis=0), shares.sum(axis=(0, 2, 3))),
            np.asarray(turns / (seconds + 5), np.float32),
        )

    def _blurred(self, counts: Singles, cells: float, headings: float, bands: float) -> Singles:
        if bands == _EVERYWHERE:
            return np.full_like(counts, 1 / counts.size)
        blurred = kernel(HEADINGS, headings, ring=True) @ (counts @ kernel(BANDS, bands))
        # Someone who stands has no heading.
        blurred[..., 0] = blurred[..., 0].mean(axis=-1, keepdims=True)
        blurred = spread(blurred, self.cells, cells)
        return np.asarray(blurred / max(blurred.sum(), 1e-9))

    def _around(self, values: Singles, cells: float) -> Singles:
        """Sums over the neighbourhood of each cell, which is the last axis."""
        blurred = spread(np.atleast_2d(values), self.cells, cells).reshape(values.shape)
        return blurred * (2 * np.pi * cells**2)

    def _no_entrance(self, entries: Singles, passing: Singles) -> Singles:
        near = 0.7 * self._around(entries, 0.8) / 0.8**2 + 0.3 * self._around(entries, 2) / 2**2
        evenly = 1 / self.cells.size
        begin = 0.97 * near / max(near.sum(), 1e-9) + 0.03 * evenly
        return np.asarray(np.log((passing + evenly) / 2 / begin), np.float32)


def _untimely(hours: Singles) -> Singles:
    near = over_hours(hours)
    busy = (near**2).sum(axis=0) / near.sum(axis=0).clip(1e-9)
    ratio = (busy / 2 + 1) / (near + 1)
    return np.asarray(np.log(ratio).clip(0), np.float32)


def _square_cells(survey: Survey) -> Cells:
    """With a margin, in which whatever is outside the scene falls."""
    low, sides = np.array(survey.low[:2]), np.subtract(survey.high, survey.low)[:2]
    side = max(np.sqrt(sides.prod() / _CELLS), sides.max() / _MOST_ALONG, survey.pace / 5)
    counts = np.ceil(sides / side).astype(np.int64) + 2 * _MARGIN
    (left, top), (right, bottom) = (low + side * (at - _MARGIN) for at in (0, counts))
    corners = (float(left), float(top), 0.0), (float(right), float(bottom), 0.0)
    return Cells(*corners, (int(counts[0]), int(counts[1]), 1))
