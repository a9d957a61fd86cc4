"""Which days are told apart: weekends, holidays or single weekdays, where the visits show it."""

from typing import NamedTuple

import numpy as np

from tarry.domain.calibrated.history import History
from tarry.domain.calibrated.model import HOLIDAY
from tarry.domain.calibrated.samples import visit_counts
from tarry.domain.samples import Flags, Floats, Ints
from tarry.domain.windows import Grid

_NAMES = ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"]
_SUNDAY = 6
_CANDIDATES = {
    "weekends": [5, _SUNDAY],
    "holidays": [HOLIDAY],
    **{name: [weekday] for weekday, name in enumerate(_NAMES)},
}
_BLOCK_S = 3 * 3600
_EVIDENCE = 4.5
"""In standard errors. High, because nine candidates are tried on nine parts of the day."""


class Kinds(NamedTuple):
    names: list[str]
    of_weekday: Ints
    """For Monday to Sunday, then holidays."""
    of_day: Ints
    """For each day of the history."""

    def peers(self) -> Floats:
        """The weight of each day (columns) in what is expected of each day, then of each kind.

        A day has no weight in its own row, so it is scored as a new day would be.
        """
        rows = np.concatenate([self.of_day, np.arange(len(self.names))])
        # Other kinds count a little, for the slots that a kind has never been seen in.
        weights = np.where(rows[:, None] == self.of_day, 1.0, 0.05 / len(self.of_day))
        np.fill_diagonal(weights, 0)
        return weights


def tell_apart(history: History, timezone: str) -> Kinds:
    weekdays = np.array([HOLIDAY if d in history.holidays else d.weekday() for d in history.days])
    activity = _activity(history, timezone)
    names, of_weekday = ["ordinary days"], np.zeros(HOLIDAY + 1, dtype=np.int64)
    candidates = dict(_CANDIDATES)
    while candidates:
        evidence = {}
        for name, members in candidates.items():
            own = np.isin(weekdays, members)
            rest = (of_weekday[weekdays] == of_weekday[members[0]]) & ~own
            evidence[name] = _evidence(activity, own, rest)
        best = max(evidence, key=evidence.__getitem__)
        if evidence[best] < _EVIDENCE:
            break
        of_weekday[candidates.pop(best)] = len(names)
        names.append(best)
        if best in _NAMES[5:]:
            candidates.pop("weekends", None)

    if "holidays" not in names and (weekdays == HOLIDAY).sum() < 2:
        of_weekday[HOLIDAY] = of_weekday[_SUNDAY]
    if of_weekday[5:7].all():
        names[0] = "other weekdays" if of_weekday[:5].any() else "weekdays"
    return Kinds(names, of_weekday, of_weekday[weekdays])


def _activity(history: History, timezone: str) -> Floats:
    """Per day, the visits of each block and of the whole day, as roots: these vary evenly."""
    grid = Grid(timezone, _BLOCK_S, _BLOCK_S)
    blocks = visit_counts(history, grid)
    shape = len(history.days), grid.slots
    counts, seen = blocks.per_cell(blocks.value, *shape), blocks.per_cell(None, *shape) > 0
    # An outage on two Mondays must not make Mondays special.
    counts = np.where(seen, counts, counts.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    return np.sqrt(np.column_stack([counts, counts.sum(axis=1)]))


def _evidence(activity: Floats, own: Flags, rest: Flags) -> float:
    """How far the own days stand from the rest, in the part of the day where they do most."""
    count, others = int(own.sum()), int(rest.sum())
    if count < 2 or others < 2:
        return 0.0
    # The root of a Poisson count has a variance of a quarter, or up to 0.4 when it is small.
    spread = np.sqrt(np.maximum(activity[rest].var(axis=0, ddof=1), 0.35))
    distance = np.sort((activity[own] - activity[rest].mean(axis=0)) / spread, axis=0)
    # Most of the days must agree, so that one attack cannot make a kind.
    dissenters = count // 4
    agreed = np.maximum(distance[dissenters], -distance[-1 - dissenters])
    return float(agreed.max() / np.sqrt(1 / count + 1 / others))
