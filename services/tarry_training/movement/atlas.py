"""The semantic map of a scene, and each cluster's typical tracks."""

from collections.abc import Iterator

import numpy as np

from tarry.domain.movement.calendar import place
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.descriptors import (
    MAGNITUDES,
    ORIENTATIONS,
    Accumulator,
    describe,
    occupancy,
)
from tarry.domain.movement.patterns import Activity, Atlas, Cluster, Path, Region, nearest
from tarry.domain.movement.steps import steps_of
from tarry.domain.samples import Ints
from tarry.domain.windows import Grid
from tarry_training.movement.clusters import k_means, mean_speeds, moving_cells, visited_cells
from tarry_training.movement.survey import Survey

_ACTIVITIES: tuple[Activity, ...] = ("stationary", "light_movement", "transit")
_GROUPS_OF_CELLS = 5
_TYPICAL = 12


def draw_up(
    survey: Survey,
    grid: Grid,
    cells: Cells,
    starts: Ints,
    accumulators: Accumulator,
    cluster: Ints,
    seed: int,
) -> Atlas:
    """`starts`, `accumulators` and `cluster` are by window."""
    typical = _typical(survey, grid, cells, starts, accumulators, cluster)
    return Atlas(
        _regions(accumulators, cells, survey.pace, seed),
        [Cluster(n, float((cluster == n).mean()), paths) for n, paths in enumerate(typical)],
    )


def _regions(accumulators: Accumulator, cells: Cells, pace: float, seed: int) -> list[Region]:
    """Cells are clustered by their AHOT's magnitudes, and a cluster is named by its speed."""
    total = accumulators.sum(axis=0)
    ahot, seconds = describe(total, "ahot").sum(axis=0), occupancy(total)
    moved = ahot[:, 1:].reshape(-1, len(MAGNITUDES), ORIENTATIONS).sum(axis=2)
    shares = (np.column_stack([ahot[:, 0], moved]) / seconds.clip(1e-3)[:, None]).astype(np.float32)
    moving, speeds = moving_cells(accumulators), mean_speeds(accumulators)
    activity = np.zeros(cells.size, np.int64)
    if moving.any():
        group = nearest(shares[moving], k_means(shares[moving], _GROUPS_OF_CELLS, seed))
        means = np.bincount(group, speeds[moving]) / np.bincount(group).clip(1)
        activity[moving] = MAGNITUDES[:2].searchsorted(means[group])
    half = np.subtract(cells.high, cells.low) / cells.shape / 2
    return [
        Region(
            tuple((cells.centre(cell) - half).round(3).tolist()),
            tuple((cells.centre(cell) + half).round(3).tolist()),
            _ACTIVITIES[activity[cell]],
            round(float(speeds[cell] * pace), 3),
            round(float(seconds[cell] / seconds.sum()), 5),
        )
        for cell in np.flatnonzero(visited_cells(accumulators)).tolist()
    ]


def _typical(
    survey: Survey, grid: Grid, cells: Cells, starts: Ints, accumulators: Accumulator, cluster: Ints
) -> Iterator[list[Path]]:
    """Of the tracks in a cluster's windows, those that keep to where it differs from the rest."""
    pieces, steps = survey.pieces, steps_of(survey.pieces, survey.pace)
    window = place(pieces.samples.time[pieces.firsts], grid).start
    seconds, cell = occupancy(accumulators), cells.of(steps)
    duration = np.bincount(steps.stretch, steps.seconds)
    unbroken = np.bincount(steps.stretch, steps.seconds == 0) == 1
    points = np.column_stack([pieces.samples.x, pieces.samples.y])[steps.row].round(2)
    for number in range(cluster.max() + 1):
        own, overall = seconds[cluster == number].sum(axis=0) + 1, seconds.sum(axis=0) + 1
        lift = np.log(own / own.sum() / (overall / overall.sum()))
        fit = np.bincount(steps.stretch, lift[cell] * steps.seconds) / (duration + 3)
        members = np.flatnonzero(
            np.isin(window, starts[cluster == number]) & unbroken & (duration > 0)
        )
        best = members[np.argsort(-fit[members], kind="stable")[:_TYPICAL]]
        yield [[(x, y) for x, y in points[steps.stretch == piece].tolist()] for piece in best]
