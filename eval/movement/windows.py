# mypy: disable-error-code="import-untyped"
"""Experiments on whole windows: abnormal days, false alerts, and the paper's Table 2."""

from collections import Counter
from typing import NamedTuple, get_args

import numpy as np
from sklearn.metrics import roc_auc_score

from eval.movement import baselines
from eval.movement.datasets import Scene
from tarry.domain.movement.calendar import window_at
from tarry.domain.movement.descriptors import Accumulator, occupancy
from tarry.domain.movement.model import MovementModel, Verdict
from tarry.domain.movement.settings import Descriptor, MovementSettings
from tarry.domain.samples import Floats, Ints, Stretches
from tarry.domain.times import DAY
from tarry_training.movement.fit import fit

OWN = "Tarry"

_WEDNESDAY = 6
"""Of days counted from 1970, modulo 7."""


class Windows(NamedTuple):
    starts: Ints
    accumulators: Accumulator

    @classmethod
    def of(cls, tracks: Stretches, model: MovementModel) -> "Windows":
        return cls(*map(np.array, zip(*model.observe(tracks).windows, strict=True)))

    def verdicts(self, model: MovementModel) -> list[Verdict]:
        pairs = zip(self.starts.tolist(), self.accumulators, strict=True)
        return [model.judge(window_at(start, model.grid), total) for start, total in pairs]

    def by_day(self, values: Floats) -> Floats:
        """Sums."""
        _, firsts = np.unique(self.starts // DAY, return_index=True)
        return np.add.reduceat(values, firsts)

    def daily_means(self, scores: Floats) -> Floats:
        return self.by_day(scores) / self.by_day(np.ones(len(scores)))

    def aucs(self, day_scores: Floats, abnormal_days: Ints) -> tuple[float, float]:
        """Over all days, and without Wednesdays."""
        days = np.unique(self.starts // DAY)
        abnormal, others = np.isin(days, abnormal_days), days % 7 != _WEDNESDAY
        without = roc_auc_score(abnormal[others], day_scores[others])
        return roc_auc_score(abnormal, day_scores), without


class Agreement(NamedTuple):
    with_clusters: float
    majority: float
    """What always giving the commoner label would score."""
    day_aucs: tuple[float, float]


def train(scene: Scene) -> MovementModel:
    """Scores do not pass through the autoencoder, so it is left out."""
    settings = MovementSettings(autoencoder=False)
    return fit([scene.training], settings, units=scene.units, timezone=scene.timezone)


def day_scores(model: MovementModel, training: Windows, test: Windows) -> dict[str, Floats]:
    known, new = occupancy(training.accumulators), occupancy(test.accumulators)
    scores = {
        OWN: test.daily_means(np.array([verdict.score for verdict in test.verdicts(model)])),
    }
    for name, method in [
        (baselines.FOREST, baselines.forest),
        (baselines.NEIGHBOURS, baselines.neighbours),
    ]:
        scores[name] = test.daily_means(method(np.log1p(known))(np.log1p(new)))
        whole_days = method(np.log1p(training.by_day(known)))
        scores[f"{name}, on whole days"] = whole_days(np.log1p(test.by_day(new)))
    return scores


def false_alerts(model: MovementModel, normal: Stretches) -> tuple[Counter[str], int]:
    """Tracks by their first reason, and runs of windows. Then the days that they were in."""
    reasons = {each.track_id: each.reason for each in reversed(model.observe(normal).strange)}
    windows = Windows.of(normal, model)
    strange = windows.starts[[verdict.strange for verdict in windows.verdicts(model)]]
    runs = np.diff(strange, prepend=-DAY) > window_at(0, model.grid).end
    alerts = Counter[str](reasons.values()) + Counter(window=int(runs.sum()))
    return alerts, len(np.unique(windows.starts // DAY))


def agreements(
    earlier: Windows, test: Windows, abnormal_days: Ints
) -> dict[tuple[Descriptor, bool], Agreement]:
    """By descriptor and use of the autoencoder. `earlier` includes its abnormal days."""
    results, odd = {}, np.isin(earlier.starts // DAY, abnormal_days)
    for descriptor in get_args(Descriptor):
        for autoencoder in (False, True):
            settings = MovementSettings(descriptor=descriptor, autoencoder=autoencoder)
            named = baselines.Named(earlier.accumulators, odd, settings)
            marked = named.in_abnormal_cluster(test.accumulators)
            logits = named.logits(test.accumulators)
            results[descriptor, autoencoder] = Agreement(
                float(((logits > 0) == marked).mean()),
                float(max(marked.mean(), 1 - marked.mean())),
                test.aucs(test.daily_means(logits), abnormal_days),
            )
    return results
