# mypy: disable-error-code="import-untyped"
"""Tells whole tracks apart by their motion, and teaches that to the live separator."""

from collections.abc import Callable

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tarry.domain.movement.kinds import Separator, gait, given_kinds
from tarry.domain.movement.steps import STILL, Steps, moments, steps_of
from tarry.domain.samples import Flags, Floats, Ints, Stretches

_LEAST_OF_A_KIND = 10
_FASTER = 1.7
"""How many times faster than the walkers a second group must be, to be vehicles."""
_MOST_FOR_CHOOSING = 3000
_BRISK = 0
"""The column of `summarise` with the log of a track's brisk speed."""


def summarise(tracks: Stretches, pace: float) -> Floats:
    """A row for each track: its speed, acceleration and curvature, by the second and by sample."""
    count = len(tracks.firsts)
    scales = steps_of(tracks, pace), steps_of(tracks, pace, moments(tracks, beat=1))
    return np.column_stack([column for steps in scales for column in _columns(steps, count)])


def teach(summaries: Floats, labels: Flags, seed: int) -> Callable[[Floats], Flags]:
    """Logistic regression, plain or on a radial kernel, whichever cross-validates better."""

    def regression(strength: float, *kernel: Nystroem) -> Pipeline:
        last = LogisticRegression(C=strength, class_weight="balanced", max_iter=500)
        return make_pipeline(StandardScaler(), *kernel, last)

    some = np.random.default_rng(seed).permutation(len(labels))[:_MOST_FOR_CHOOSING]
    components = min(300, len(some) // 2)
    kernel = Nystroem(gamma=0.3 / summaries.shape[1], n_components=components, random_state=seed)
    folds = StratifiedKFold(3, shuffle=True, random_state=seed)
    best = max(
        [regression(1), regression(100, kernel)],
        key=lambda candidate: cross_val_score(
            candidate, summaries[some], labels[some], cv=folds, scoring="balanced_accuracy"
        ).mean(),
    )
    predict: Callable[[Floats], Flags] = best.fit(summaries, labels).predict
    return predict


def sort_kinds(summaries: Floats, given: Ints, seed: int) -> Flags:
    """Which tracks are vehicles. `given` has the source's word for each, or −1."""
    known = given >= 0
    if known.all():
        return given > 0
    if _enough(given[known] > 0):
        guessed = teach(summaries[known], given[known] > 0, seed)(summaries)
    else:
        guessed = _faster_group(summaries[:, _BRISK], seed)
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


def _columns(steps: Steps, count: int) -> list[Floats]:
    def mean(values: Floats | Flags, weights: Floats = steps.seconds) -> Floats:
        total = np.bincount(steps.stretch, weights, count)
        return np.bincount(steps.stretch, values * weights, count) / np.maximum(total, 1e-9)

    def log(values: Floats) -> Floats:
        return np.log(values + 0.003)

    paired = steps.seconds * steps.follows
    speed = mean(steps.speed)
    off = steps.speed - speed[steps.stretch]
    spread = np.sqrt(mean(off**2)) + 1e-6
    sideways = steps.turn * steps.speed
    jerk = np.abs(np.diff(steps.acceleration, prepend=0))
    around = _around(steps)
    astray = np.abs(np.sin(steps.heading - np.arctan2(around[1], around[0])))
    wobble = steps.speed - np.hypot(*around)
    moved = paired * (steps.speed > 0) * (np.roll(steps.speed, 1) > 0)

    def correlation(a: Floats, b: Floats) -> Floats:
        a, b = (each - mean(each, moved)[steps.stretch] for each in (a, b))
        return mean(a * b, moved) / np.sqrt(mean(a * a, moved) * mean(b * b, moved) + 1e-12)

    quantiles = _quantiles(steps, count, (0.9, 0.5, 0.1, 0, 1))
    return [
        *map(log, [*quantiles, speed, spread]),
        *(log(mean(each, paired)) for each in (np.abs(steps.acceleration), sideways, steps.turn)),
        *(log(np.sqrt(mean(each**2, paired))) for each in (steps.acceleration, sideways, jerk)),
        *(log(mean(each, paired)) for each in (np.abs(wobble), astray * steps.speed)),
        *(mean(off * np.roll(off, lag), _unbroken(steps, lag)) / spread**2 for lag in (1, 2)),
        correlation(steps.speed, astray),
        correlation(np.abs(wobble), astray * steps.speed),
        mean(astray, moved),
        mean(steps.speed == 0),
        np.sqrt(mean((steps.speed == 0) & (np.hypot(*around) > 0.8 * speed[steps.stretch]))),
        np.tanh(mean(off**3) / spread**3),
        spread / (speed + 0.01),
        np.sqrt(mean(steps.speed < 0.1 * speed[steps.stretch])),
        np.hypot(mean(steps.vx), mean(steps.vy)) / (speed + 0.01),
        np.log1p(np.bincount(steps.stretch, steps.seconds, count)),
    ]


def _around(steps: Steps) -> Floats:
    """The mean velocity of the two steps on either side, within the track."""
    total, weight = np.zeros((2, len(steps.row))), np.full(len(steps.row), 1e-9)
    for lag in (-2, -1, 1, 2):
        seconds = np.roll(steps.seconds, lag) * (np.roll(steps.stretch, lag) == steps.stretch)
        total += np.roll([steps.vx, steps.vy], lag, axis=1) * seconds
        weight += seconds
    return np.asarray(total / weight)


def _unbroken(steps: Steps, lag: int) -> Floats:
    """Each step's seconds, if `lag` steps lead into it."""
    led = np.all([np.roll(steps.follows, n) for n in range(lag)], axis=0)
    return np.where(led, steps.seconds, 0)


def _quantiles(steps: Steps, count: int, shares: tuple[float, ...]) -> list[Floats]:
    stepped = steps.seconds > 0
    track, speed = steps.stretch[stepped], steps.speed[stepped]
    ordered = np.append(speed[np.lexsort((speed, track))], 0)
    sizes = np.bincount(track, minlength=count)
    firsts = sizes.cumsum() - sizes
    return [
        ordered[np.where(sizes, firsts + np.rint(share * (sizes - 1)).astype(np.int64), -1)]
        for share in shares
    ]
