"""The slots in which anyone coming at all is rare."""

import numpy as np

from tarry.domain.calibrated.history import History, overlapping
from tarry.domain.calibrated.kinds import Kinds
from tarry.domain.calibrated.samples import Samples
from tarry.domain.samples import Floats

_STRAY_VISITS = 0.25
"""Added round the clock, since no history proves that nobody ever comes."""
_FADES_H = 0.9
"""The chance of a visit falls by e for each such step away from a time at which one was seen."""
_LONELY_H = 3
_LEAST_WATCH_H = 2
_ALIKE = 1.5


def rarities(
    windows: Samples, history: History, kinds: Kinds, slots: int, alerts_per_day: float
) -> Floats:
    """By kind and slot, the days between visits at times as quiet as that one.

    The quietest slots spend the budget, and only they come out rarer than 1 / `alerts_per_day`.
    """
    rate = _rates(windows, history, kinds, slots)
    share = np.bincount(kinds.of_day, minlength=len(kinds.names)) / len(kinds.of_day)
    order = np.argsort(rate, axis=None)
    ranked, spent = rate.take(order), (rate * share[:, None]).take(order).cumsum()

    def as_quiet_as(rates: Floats) -> Floats:
        return spent[np.searchsorted(ranked, rates, side="right") - 1]

    # In a zone that nobody has ever entered no time is quieter than another, and all are watched.
    watched = (as_quiet_as(rate) <= alerts_per_day) | (not windows.value.any())
    # A slot too busy to watch for hours on end is among the quietest only by luck.
    watched &= (rate * slots * _LEAST_WATCH_H / 24 <= alerts_per_day) | (not windows.value.any())
    # The order among almost equal slots means nothing, so it must not set an alert's severity.
    within_budget = np.minimum(as_quiet_as(rate * _ALIKE), alerts_per_day / 1.01)
    return 1 / np.where(
        watched, within_budget, np.maximum(as_quiet_as(rate), alerts_per_day * 1.01)
    )


def _rates(windows: Samples, history: History, kinds: Kinds, slots: int) -> Floats:
    """The chance of a visit, by kind and slot."""
    days = len(history.days)
    steps = np.abs(np.arange(slots)[:, None] - np.arange(slots))
    apart_h = np.minimum(steps, slots - steps) * 24 / slots
    fade = np.exp(-apart_h / _FADES_H)
    fade /= fade.sum(axis=1)

    seen = windows.per_cell(None, days, slots)
    came = windows.per_cell(np.minimum(windows.value, 1), days, slots)
    normal = overlapping(windows.start, windows.end, history.dismissed).astype(np.float64)
    company = (came.sum(axis=0) - came) @ (apart_h <= _LONELY_H)
    lonely = (came > 0) & (company == 0) & (windows.per_cell(normal, days, slots) == 0)
    # A visit far from all others tells how often strays come more than when. One day's strays
    # may be an intruder's, and count for less.
    lonely_days = int(lonely.any(axis=1).sum())
    noticed = max((company == 0).mean(), 0.25)  # At other times a stray passes for a regular.
    strays = _STRAY_VISITS * (1 + (lonely_days > 0)) + max(lonely_days - 1, 0) / noticed
    if lonely_days == 1:
        came = came * ~lonely

    def expected(visits: Floats) -> Floats:
        # Beyond the usual hours, only the times seen matter and not how often: the edge of the
        # working day gets sharper with every day that respects it.
        return np.asarray(np.minimum(visits, 1) @ fade + np.maximum(visits - 1, 0))

    member = (np.arange(len(kinds.names))[:, None] == kinds.of_day).astype(np.float64)
    anywhere = expected(came.sum(axis=0))
    # Any kind of day may see one visit at a time that is usual on the others.
    borrowed = anywhere / max(anywhere.sum(), 1)
    own = (expected(member @ came) + borrowed) / np.maximum(member @ seen, 1e-3)
    return np.asarray(np.minimum(own + strays / slots / np.maximum(seen.sum(axis=0), 1e-3), 1))
