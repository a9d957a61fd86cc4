# mypy: disable-error-code="import-untyped"
"""From an admin's word on each cluster to a classifier of new windows."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from sklearn.linear_model import LogisticRegression

from tarry.domain.errors import Invalid
from tarry.domain.movement.patterns import Classifier, Patterns, nearest


def train_classifier(
    patterns: Patterns, labels: Mapping[int, Literal["normal", "abnormal"]]
) -> Classifier:
    """A cluster that is not marked counts as normal."""
    count = len(patterns.centres)
    if unknown := sorted(set(labels) - set(range(count))):
        raise Invalid(f"There is no cluster {unknown[0]}: this model has 0 to {count - 1}.")
    marked = [cluster for cluster, label in labels.items() if label == "abnormal"]
    if len(marked) == count:
        raise Invalid("Every cluster is marked abnormal. At least one must be normal.")
    if not marked:
        return Classifier([0.0] * patterns.centres.shape[1], -1.0)
    abnormal = np.isin(nearest(patterns.examples, patterns.centres), marked)
    # Codes are small numbers, which the default penalty would all but ignore.
    strength = 100 / patterns.examples.var(axis=0).sum()
    regression = LogisticRegression(C=strength, max_iter=1000).fit(patterns.examples, abnormal)
    return Classifier(regression.coef_[0].tolist(), float(regression.intercept_[0]))
