"""The learned rules that every zone gets."""

from typing import Literal, NamedTuple

from tarry.domain.metrics import Metric

Pattern = Literal[Metric, "presence"]

MIN_DAYS = 4

DEFAULT_BUDGET = 0.4
"""False alerts per zone per week."""


class DefaultRule(NamedTuple):
    pattern: Pattern
    metric: Metric
    width_s: int
    shift_s: int
    share: float
    """Of the zone's budget."""


DEFAULT_RULES = {
    # Durations have the heaviest tails, so theirs is the threshold that gains most from budget.
    "long-stay": DefaultRule("max_duration", "max_duration", 3600, 3600, 0.5),
    "burst": DefaultRule("visits", "visits", 1800, 300, 0.25),
    "occupation": DefaultRule("occupation", "occupation", 3600, 900, 0.05),
    "unusual-time": DefaultRule("presence", "visits", 900, 900, 0.2),
}
