# mypy: disable-error-code="import-untyped"
"""Groups windows into patterns of activity, as the paper does."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import KMeans, MeanShift, estimate_bandwidth

from tarry.domain.movement.blur import Singles
from tarry.domain.movement.descriptors import DISTANCE, Accumulator, describe, occupancy
from tarry.domain.movement.patterns import Inputs, Patterns, nearest
from tarry.domain.movement.settings import Descriptor, MovementSettings
from tarry.domain.samples import Flags, Floats

_LEAST_VISITS = 3
"""Windows in which a cell has any activity."""
_LEAST_MOTION = 0.1
_INPUT_LENGTH = 4.0
"""Inputs are scaled to this mean length, so that the autoencoder's penalties suit any scene."""
_MOST_CLUSTERS = 32
_MEAN_SHIFT_CODES, _MEAN_SHIFT_SEEDS = 1000, 60
_EXAMPLE_NUMBERS = 400_000
_LEAST_EXAMPLES = 20


def fit_patterns(
    accumulators: Accumulator,
    settings: MovementSettings,
    seed: int,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Patterns:
    inputs = _inputs(accumulators, settings.descriptor)
    codes, encoder = inputs.of(accumulators), None
    if settings.autoencoder:
        # Importing torch takes seconds and a few hundred megabytes.
        from tarry_training.movement.autoencoder import train

        encoder = train(codes, seed, progress)
        codes = encoder.encode(codes)
    codes = codes[np.random.default_rng(seed).permutation(len(codes))]
    if settings.clustering == "kmeans":
        centres = k_means(codes, settings.clusters, seed)
    else:
        centres = _mean_shift(codes)
    sizes = np.bincount(nearest(codes, centres))
    centres = centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    cluster = nearest(codes, centres)
    each = max(_LEAST_EXAMPLES, _EXAMPLE_NUMBERS // centres.size)
    examples = np.concatenate([codes[cluster == n][:each] for n in range(len(centres))])
    return Patterns(inputs, encoder, centres, examples)


def k_means(points: Singles, k: int, seed: int) -> Singles:
    k = min(k, len(np.unique(points, axis=0)))
    return np.asarray(KMeans(k, n_init=4, random_state=seed).fit(points).cluster_centers_)


def visited_cells(accumulators: Accumulator) -> Flags:
    visits = (occupancy(accumulators) > 0).sum(axis=0)
    return np.asarray(visits >= min(_LEAST_VISITS, visits.max()))


def moving_cells(accumulators: Accumulator) -> Flags:
    return visited_cells(accumulators) & (mean_speeds(accumulators) >= _LEAST_MOTION)


def mean_speeds(accumulators: Accumulator) -> Floats:
    """By cell, in paces."""
    total = accumulators.sum(axis=0)
    return np.asarray(total[..., DISTANCE].sum(axis=0) / 1000 / occupancy(total).clip(1e-3))


def _inputs(accumulators: Accumulator, descriptor: Descriptor) -> Inputs:
    cells = moving_cells(accumulators)
    cells = cells if cells.any() else visited_cells(accumulators)
    kept = (describe(accumulators.sum(axis=0), descriptor) > 0) & cells[:, None]
    length = np.linalg.norm(Inputs(descriptor, kept, 1).of(accumulators), axis=1).mean()
    return Inputs(descriptor, kept, _INPUT_LENGTH / float(length))


def _mean_shift(codes: Singles) -> Singles:
    some = codes[:_MEAN_SHIFT_CODES]
    bandwidth = max(estimate_bandwidth(some, quantile=0.15), 1e-3)
    found = MeanShift(bandwidth=bandwidth, seeds=some[:_MEAN_SHIFT_SEEDS], max_iter=50).fit(some)
    return np.asarray(found.cluster_centers_[:_MOST_CLUSTERS], np.float32)
