"""Fits one rule of one zone."""

import math
from dataclasses import replace

import numpy as np

from tarry.domain.calibrated import presence, profiles, samples
from tarry.domain.calibrated.defaults import MIN_DAYS, Pattern
from tarry.domain.calibrated.extremes import IMPLAUSIBLE, LEAST_SAMPLES, Extremes, Learned
from tarry.domain.calibrated.history import History
from tarry.domain.calibrated.kinds import Kinds, tell_apart
from tarry.domain.calibrated.model import LOG_OFFSETS, Calibrated, Profile
from tarry.domain.calibrated.profiles import Scoring, Usual
from tarry.domain.calibrated.samples import Samples
from tarry.domain.calibrated.tail import Prior, Tail
from tarry.domain.errors import Invalid
from tarry.domain.samples import Floats
from tarry.domain.windows import Grid

# The logarithm of a log-normal stay has a tail a little lighter than exponential, and a count's
# lies between that of a Poisson law and an exponential one.
_LOGARITHMS = Prior(shape=-0.15, shape_std=0.15, scale=0.5, log_scale_std=0.5, least_scale=0.08)
_COUNTS = Prior(shape=-0.1, shape_std=0.13, scale=0.8, log_scale_std=0.7, least_scale=0.3)


def fit(history: History, pattern: Pattern, grid: Grid, alerts_per_week: float) -> Calibrated:
    """The model has no thresholds where the history holds too little of its metric."""
    days = sorted(set(history.days))
    if len(days) < MIN_DAYS:
        raise Invalid(f"Learning takes {MIN_DAYS} days of data, and there are {len(days)}.")
    if not 0 < alerts_per_week < math.inf:
        raise Invalid("The budget of false alerts must be above 0.")
    history = replace(history, days=days)
    kinds = tell_apart(history, grid.timezone)
    rarity_days = 7 / alerts_per_week

    if pattern == "presence":
        learned = _learn_presence(history, grid, kinds, rarity_days)
    else:
        learned = _learn_metric(history, pattern, grid, kinds, rarity_days)
    cut = learned.tail.score_at(rarity_days) if learned else None
    usual, scoring, tail = learned or _nothing(len(days) + len(kinds.names), grid.slots)
    high = np.floor(usual.high + 0.5) if pattern in ("visits", "presence") else usual.high
    return Calibrated(
        pattern=pattern,
        width_s=grid.width_s,
        shift_s=grid.shift_s,
        profiles=[
            Profile(
                kind=name,
                centre=_rounded(scoring.centre[row], 5),
                scale=_rounded(scoring.scale[row], 3),
                mean=_rounded(usual.mean[row], 3),
                std=_rounded(usual.std[row], 3),
                usual=_rounded(high[row], 2),
            )
            for row, name in enumerate(kinds.names, start=len(days))
        ],
        profile_of=kinds.of_weekday.tolist(),
        cut=cut,
        scores=tail.scores.tolist(),
        log_rarities=tail.log_rarities.tolist(),
    )


def _learn_metric(
    history: History, pattern: Pattern, grid: Grid, kinds: Kinds, rarity_days: float
) -> Learned | None:
    if pattern in ("occupation", "mean_duration"):
        # A phantom spoils hours of windows, but as a stay it is a single outlier.
        stays = samples.stays(history, grid)
        if len(stays.value) < LEAST_SAMPLES:
            return None
        lengths = _extremes(history, "max_duration", grid, kinds, rarity_days)
        phantoms = lengths.outliers(stays, IMPLAUSIBLE)
        history = replace(history, gaps=[*history.gaps, *phantoms])
    values = {
        "visits": samples.visit_counts,
        "occupation": samples.occupations,
        "max_duration": samples.stays,
        "mean_duration": samples.mean_stays,
    }[pattern](history, grid)
    extremes = _extremes(history, pattern, grid, kinds, rarity_days)
    if len(values.value) < LEAST_SAMPLES or not extremes.days:
        return None
    return extremes.learn(values)


def _extremes(
    history: History, pattern: Pattern, grid: Grid, kinds: Kinds, rarity_days: float
) -> Extremes:
    peers = kinds.peers()
    is_duration = pattern in ("max_duration", "mean_duration")

    def describe(values: Samples) -> Usual:
        if is_duration:
            return profiles.of_durations(values, peers, grid.slots)
        if pattern == "occupation":
            return profiles.of_occupation(values, peers, grid.slots)
        return profiles.of_windows(values, peers, grid.slots, 0.5)

    seconds = history.durations[history.durations > 0]
    step_s = float(np.gcd.reduce(seconds.astype(np.int64))) if (seconds % 1 == 0).all() else 0.0
    return Extremes(
        describe=describe,
        transform=(lambda v: np.log(v + LOG_OFFSETS[pattern]))
        if pattern in LOG_OFFSETS
        else (lambda v: v),
        logarithmic=pattern in LOG_OFFSETS,
        resolution={"visits": 1.0, "max_duration": min(step_s, 60.0)}.get(pattern, 0.0),
        prior=_LOGARITHMS if pattern in LOG_OFFSETS else _COUNTS,
        episode_steps=0 if pattern == "max_duration" else -(-grid.width_s // grid.shift_s),
        days=samples.observed_days(history, grid),
        dismissed=history.dismissed,
        rarity_days=rarity_days,
    )


def _learn_presence(
    history: History, grid: Grid, kinds: Kinds, rarity_days: float
) -> Learned | None:
    windows = samples.visit_counts(history, grid)
    if len(windows.value) < LEAST_SAMPLES:
        return None
    usual = profiles.of_windows(windows, kinds.peers(), grid.slots, 0.5)
    rarities = presence.rarities(windows, history, kinds, grid.slots, 1 / rarity_days)
    # The score is the logarithm of rarity itself, which is taken to double with each more visit.
    scale = np.full_like(usual.mean, 1.44)
    centre = np.ones_like(usual.mean)
    centre[len(history.days) :] -= 1.44 * np.log(rarities)
    line = np.array([-50.0, 50.0])
    return Learned(usual, Scoring(centre, scale), Tail(line, line))


def _nothing(rows: int, slots: int) -> Learned:
    zeros, line = np.zeros((rows, slots)), np.array([0.0, 1.0])
    return Learned(Usual(zeros, zeros, zeros, []), Scoring(zeros, zeros + 1), Tail(line, line))


def _rounded(values: Floats, digits: int) -> list[float]:
    """To significant digits, which keeps the stored model small."""
    magnitude = np.floor(np.log10(np.maximum(np.abs(values), 1e-3)))
    factor = 10 ** (digits - 1 - magnitude)
    rounded: list[float] = np.round(np.round(values * factor) / factor, 8).tolist()
    return rounded
