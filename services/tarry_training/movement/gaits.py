# mypy: disable-error-code="import-untyped"
"""Tells whole tracks apart by their motion, and teaches that to the live separator."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tarry.domain.movement.kinds import Separator, gait, given_kinds
from tarry.domain.movement.steps import STILL, steps_of
from tarry.domain.samples import Flags, Floats, Ints, Stretches
from tarry_training.movement.summaries import BRISK, summarise

_LEAST_OF_A_KIND = 10
_FASTER = 1.7
"""How many times faster than the walkers a second group must be, to be vehicles."""
_ENOUGH_FOR_A_KERNEL = 500


def teach(summaries: Floats, labels: Flags) -> Callable[[Floats], Flags]:
    """A radial kernel where both classes are large, and otherwise a stiff logistic regression.

    A few dozen cars are too few to bend a boundary by, or to choose a method by.
    """
    if min(labels.sum(), (~labels).sum()) >= _ENOUGH_FOR_A_KERNEL:
        last = SVC(C=3, gamma="auto", class_weight="balanced")
    else:
        last = LogisticRegression(C=0.1, class_weight="balanced", max_iter=500)
    predict: Callable[[Floats], Flags] = (
        make_pipeline(StandardScaler(), last).fit(summaries, labels).predict
    )
    return predict


def sort_kinds(summaries: Floats, given: Ints, seed: int) -> Flags:
    """Which tracks are vehicles. `given` has the source's word for each, or −1."""
    known = given >= 0
    if known.all():
        return given > 0
    if _enough(given[known] > 0):
        guessed = teach(summaries[known], given[known] > 0)(summaries)
    else:
        guessed = _faster_group(summaries[:, BRISK], seed)
    return np.where(known, given > 0, guessed)


def fit_separator(tracks: Stretches, pace: float, seed: int) -> Separator:
    given = given_kinds(tracks.samples.class_, tracks.firsts)
    vehicles = sort_kinds(summarise(tracks, pace), given, seed)
    steps = steps_of(tracks, pace)
    features, stepped = gait(steps), steps.seconds > 0
    if not _enough(vehicles[np.unique(steps.stretch[stepped])]):
        return Separator(np.zeros(len(features)), 0.0)
    regression = LogisticRegression(class_weight="balanced", max_iter=500)
    regression.fit(features.T[stepped], vehicles[steps.stretch[stepped]], steps.seconds[stepped])
    return Separator(regression.coef_[0], float(regression.intercept_[0]))


def _enough(vehicles: Flags) -> bool:
    return bool(min(vehicles.sum(), (~vehicles).sum()) >= _LEAST_OF_A_KIND)


def _faster_group(log_speeds: Floats, seed: int) -> Flags:
    """With no labels, vehicles are a group of their own that is much faster than a walk."""
    # Those who stand would otherwise be one group, and those who walk the other.
    moving = log_speeds[log_speeds > np.log(2 * STILL), None]
    if len(np.unique(moving)) >= 2 * _LEAST_OF_A_KIND:
        mixture = GaussianMixture(2, covariance_type="tied", n_init=3, random_state=seed)
        means = mixture.fit(moving).means_[:, 0]
        if means.max() - max(means.min(), np.log(0.8)) > np.log(_FASTER):
            return np.asarray(mixture.predict(log_speeds[:, None]) == means.argmax())
    return np.zeros(len(log_speeds), np.bool_)
