# mypy: disable-error-code="import-untyped"
"""Experiments on single tracks: injected ones, the paper's Table 3, pedestrian or vehicle."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eval.movement import baselines
from eval.movement.alterations import KINDS, altered, fluctuating
from eval.movement.baselines import FOREST, NEIGHBOURS, PAPER, Scorer
from eval.movement.datasets import Scene, where
from eval.movement.windows import OWN
from tarry.domain.movement.kinds import Separator
from tarry.domain.movement.settings import MovementSettings
from tarry.domain.movement.steps import steps_of
from tarry.domain.movement.tracks import TrackModel
from tarry.domain.samples import Flags, Floats, Ints, Stretches, begins
from tarry.domain.times import SECOND
from tarry.domain.windows import Grid
from tarry_training.movement import gaits
from tarry_training.movement.summaries import summarise
from tarry_training.movement.survey import WALK_M, survey
from tarry_training.movement.tracks import fit_tracks

Learner = Callable[[Floats, Flags], Callable[[Floats], Flags]]

LIVE = "Tarry, live, by the majority of a track's moments"
UNLABELLED = "Tarry, with no labels"

_FOLDS = 5
_SHORTEST = 2 * SECOND
_MOTION = slice(4, 8)
"""The baselines' features that say nothing of place or of a clip's length."""


class Injected(NamedTuple):
    aucs: dict[str, list[float]]
    """By method and kind."""
    raised: list[float]
    """The share of the real tracks, and then of each kind, that passes the default threshold."""


def injected(scene: Scene) -> Injected:
    settings = MovementSettings()
    grid = Grid(scene.timezone, settings.tau_s, settings.tau_s)
    seen = survey([scene.training], scene.units, grid, np.random.default_rng(0))
    model = fit_tracks([scene.training], seen, grid, settings.budget, seed=0)
    training, real = _long_enough(scene.training), _long_enough(scene.test)
    sets = [real, *(_long_enough(altered(real, kind)) for kind in KINDS.values())]

    describe = partial(baselines.accumulators, model=model, cells=seen.cells(settings.shape))
    turn = np.arange(len(training.firsts)) % (2 * len(KINDS))
    shown = [describe(where(training, turn >= len(KINDS)))]
    for number, kind in enumerate(KINDS.values()):
        shown.append(describe(altered(where(training, turn == number), kind)))
    odd = np.arange(len(turn)) >= len(shown[0])
    named = baselines.Named(np.concatenate(shown), odd, settings)
    known, features = baselines.features(training), [baselines.features(each) for each in sets]
    scores = {
        OWN: [_highest(model, each) for each in sets],
        PAPER: [named.logits(describe(each)) for each in sets],
        FOREST: list(map(baselines.forest(known), features)),
        NEIGHBOURS: list(map(baselines.scaled_neighbours(known), features)),
    }
    aucs = {name: [_auc(usual, each) for each in odd] for name, (usual, *odd) in scores.items()}
    return Injected(aucs, [float((each > 1).mean()) for each in scores[OWN]])


def fluctuations(real: Stretches, days: Ints, pace: float, sigmas: float) -> dict[str, float]:
    """Accuracy in telling real tracks from the same ones with noisy speeds, in folds by day."""
    fake = altered(real, fluctuating(sigmas))
    labels = np.repeat([False, True], len(days))
    folds = np.tile(np.unique(days, return_inverse=True)[1] % _FOLDS, 2)

    def both(describe: Callable[[Stretches], Floats]) -> Floats:
        return np.concatenate([describe(real), describe(fake)])

    features = both(baselines.features)
    methods: dict[str, tuple[Floats, Learner]] = {
        OWN: (both(partial(summarise, pace=pace)), gaits.teach),
        PAPER: (
            both(partial(baselines.speed_by_frame, like=real, pace=pace)),
            baselines.regression,
        ),
        FOREST: (features, partial(_cut_off, baselines.forest)),
        NEIGHBOURS: (features, _voting),
    }
    return {name: _crossed(*method, labels, folds) for name, method in methods.items()}


def kinds(tracks: Stretches, cars: Flags, clips: Ints) -> dict[str, float]:
    """Balanced accuracy, in folds by clip."""
    folds, summaries = clips % _FOLDS, summarise(tracks, WALK_M)
    sizes = tracks.lasts - tracks.firsts + 1
    classes = pl.Series(np.repeat(np.where(cars, "car", "person"), sizes))
    labelled = tracks._replace(samples=tracks.samples._replace(class_=classes))
    live = np.zeros(len(cars), np.bool_)
    for fold in range(_FOLDS):
        separator = gaits.fit_separator(where(labelled, folds != fold), WALK_M, seed=0)
        live[folds == fold] = _mostly_vehicle(separator, where(tracks, folds == fold))

    motion = baselines.features(tracks)[:, _MOTION]
    papers = {
        name: baselines.histograms(tracks, WALK_M, name) for name in ("speed", "ahot", "cahot")
    } | {"speed by frame": baselines.speed_by_frame(tracks, tracks, WALK_M)}
    unlabelled = gaits.sort_kinds(summaries, np.full(len(cars), -1), seed=0)
    return {
        OWN: _crossed(summaries, gaits.teach, cars, folds),
        LIVE: balanced_accuracy_score(cars, live),
        UNLABELLED: balanced_accuracy_score(cars, unlabelled),
        **{
            f"{PAPER}, {name.upper()}": _crossed(rows, baselines.regression, cars, folds)
            for name, rows in papers.items()
        },
        FOREST: _crossed(motion, partial(_cut_off, baselines.forest), cars, folds),
        NEIGHBOURS: _crossed(motion, _voting, cars, folds),
    }


def _long_enough(tracks: Stretches) -> Stretches:
    time = tracks.samples.time
    return where(tracks, time[tracks.lasts] - time[tracks.firsts] >= _SHORTEST)


def _highest(model: TrackModel, tracks: Stretches) -> Floats:
    weighed = model.weigh(tracks)
    scores = model.scores(weighed).max(axis=0).clip(-10)
    return np.maximum.reduceat(scores, np.flatnonzero(begins(weighed.steps.stretch)))


def _mostly_vehicle(separator: Separator, tracks: Stretches) -> Flags:
    steps = steps_of(tracks, WALK_M)
    votes = np.where(separator.vehicles(steps, tracks.samples.class_), 1, -1)
    return np.bincount(steps.stretch, votes * steps.seconds) > 0


def _auc(usual: Floats, odd: Floats) -> float:
    return float(roc_auc_score(np.repeat([0, 1], [len(usual), len(odd)]), np.append(usual, odd)))


def _crossed(rows: Floats, learn: Learner, labels: Flags, folds: Ints) -> float:
    said = np.zeros(len(labels), np.bool_)
    for fold in range(_FOLDS):
        said[folds == fold] = learn(rows[folds != fold], labels[folds != fold])(rows[folds == fold])
    return float(balanced_accuracy_score(labels, said))


def _cut_off(
    method: Callable[[Floats], Scorer], rows: Floats, labels: Flags
) -> Callable[[Floats], Flags]:
    """Fitted on the first class, and cut where that best separates the two."""
    score = method(rows[~labels])
    false, true, cuts = roc_curve(labels, score(rows))
    return lambda new: score(new) >= cuts[(true - false).argmax()]


def _voting(rows: Floats, labels: Flags) -> Callable[[Floats], Flags]:
    """Five neighbours, whose votes are weighed against the size of their class."""
    fitted = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(rows, labels)
    return lambda new: fitted.predict_proba(new)[:, 1] > labels.mean()
