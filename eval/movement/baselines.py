# mypy: disable-error-code="import-untyped"
"""What the product is compared with. Higher scores are stranger."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tarry.domain.movement import descriptors
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.descriptors import Accumulator
from tarry.domain.movement.patterns import nearest
from tarry.domain.movement.settings import Descriptor, MovementSettings
from tarry.domain.movement.steps import moments, steps_of
from tarry.domain.movement.tracks import TrackModel
from tarry.domain.samples import Flags, Floats, Ints, Stretches
from tarry.domain.times import SECOND
from tarry_training.movement.clusters import fit_patterns
from tarry_training.movement.naming import train_classifier

Scorer = Callable[[Floats], Floats]

PAPER, FOREST, NEIGHBOURS = "The paper's pipeline", "Isolation Forest", "Nearest neighbours"


def forest(normal: Floats) -> Scorer:
    fitted = IsolationForest(random_state=0).fit(normal)
    return lambda rows: -fitted.score_samples(rows)


def neighbours(normal: Floats) -> Scorer:
    """The mean distance to the five nearest."""
    fitted = NearestNeighbors(n_neighbors=5).fit(normal)
    return lambda rows: fitted.kneighbors(rows)[0].mean(axis=1)


def scaled_neighbours(normal: Floats) -> Scorer:
    scaler = StandardScaler().fit(normal)
    score = neighbours(scaler.transform(normal))
    return lambda rows: score(scaler.transform(rows))


class Named:
    """The paper's pipeline. It needs odd activity in training, and someone to name its clusters.

    Here a cluster is named abnormal if it holds more than its share of what is known to be odd.
    """

    def __init__(self, accumulators: Accumulator, odd: Flags, settings: MovementSettings) -> None:
        self._patterns = fit_patterns(accumulators, settings, seed=0)
        cluster = self._clusters(accumulators)
        self._marked = np.flatnonzero(np.bincount(cluster, odd) > odd.mean() * np.bincount(cluster))
        self._classifier = train_classifier(
            self._patterns, dict.fromkeys(self._marked.tolist(), "abnormal")
        )

    def logits(self, accumulators: Accumulator) -> Floats:
        return self._classifier.logits(self._patterns.codes(accumulators))

    def in_abnormal_cluster(self, accumulators: Accumulator) -> Flags:
        return np.isin(self._clusters(accumulators), self._marked)

    def _clusters(self, accumulators: Accumulator) -> Ints:
        return nearest(self._patterns.codes(accumulators), self._patterns.centres)


def regression(rows: Floats, labels: Flags) -> Callable[[Floats], Flags]:
    last = LogisticRegression(class_weight="balanced", max_iter=1000)
    predict: Callable[[Floats], Flags] = (
        make_pipeline(StandardScaler(), last).fit(rows, labels).predict
    )
    return predict


def features(tracks: Stretches) -> Floats:
    """Nine for each track: place and displacement, speed, straightness and duration."""
    rows, samples = [], tracks.samples
    for first, end in zip(tracks.firsts, tracks.lasts + 1, strict=True):
        x, y, time = samples.x[first:end], samples.y[first:end], samples.time[first:end] / SECOND
        lengths, net = np.hypot(np.diff(x), np.diff(y)), (x[-1] - x[0], y[-1] - y[0])
        speeds = lengths / np.diff(time) if len(lengths) else np.zeros(1)
        motion = speeds.mean(), speeds.std(), speeds.max()
        straightness = np.hypot(*net) / (lengths.sum() + 1e-9)
        rows.append([x.mean(), y.mean(), *net, *motion, straightness, np.log1p(np.ptp(time))])
    return np.array(rows)


def accumulators(tracks: Stretches, model: TrackModel, cells: Cells) -> Accumulator:
    """One for each track, as if it were alone in a window."""
    steps, vehicle, *_ = model.weigh(tracks)
    totals = np.zeros((len(tracks.firsts), *descriptors.empty(cells).shape), np.int32)
    for track, total in descriptors.contributions(steps, vehicle, cells).summed(
        steps.stretch, cells
    ):
        totals[track] = total
    return totals  # type: ignore[return-value]


def histograms(tracks: Stretches, pace: float, descriptor: Descriptor) -> Floats:
    """Each track's descriptor over the whole scene, as shares."""
    steps, whole = steps_of(tracks, pace), Cells((0, 0, 0), (1, 1, 1), (1, 1, 1))
    totals = np.zeros((len(tracks.firsts), *descriptors.empty(whole).shape), np.int64)
    added = descriptors.contributions(steps, np.zeros(len(steps.row), np.bool_), whole)
    for track, total in added.summed(steps.stretch, whole):
        totals[track] = total
    return _shares(descriptors.describe(totals, descriptor)[:, 0, 0])


def speed_by_frame(tracks: Stretches, like: Stretches, pace: float) -> Floats:
    """SPEED from one sample to the next, in bins that each hold a tenth of the steps of `like`."""

    def values(of: Stretches) -> tuple[Ints, Floats]:
        steps = steps_of(of, pace, moments(of, beat=1))
        columns = steps.speed, steps.acceleration, steps.turn / (steps.speed + 1e-6)
        return steps.stretch[steps.follows], np.array(columns)[:, steps.follows]

    (track, own), (_, usual) = values(tracks), values(like)
    counts = np.zeros((len(tracks.firsts), 3, 10))
    for number, edges in enumerate(np.quantile(usual, np.arange(1, 10) / 10, axis=1).T):
        np.add.at(counts[:, number], (track, edges.searchsorted(own[number])), 1)
    return _shares(counts.reshape(len(counts), -1))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True).clip(1e-9))
