"""What a fit learns from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from tarry.domain.samples import Flags, Floats, Ints
from tarry.domain.times import Span, merge_spans


@dataclass(frozen=True)
class History:
    """The visits of one zone, or of one class of person in it."""

    starts: Ints
    """Microseconds, sorted."""
    durations: Floats
    """Seconds: NaN where unknown, and 0 for a touch."""
    days: list[date]
    """The local days observed. One without visits counts as an empty day."""
    gaps: list[Span] = field(default_factory=list)
    """Outages and confirmed incidents: unobserved rather than empty."""
    dismissed: list[Span] = field(default_factory=list)
    """Alerts closed as false: known to be normal, so never treated as outliers."""
    holidays: frozenset[date] = frozenset()


def overlapping(starts: Ints, ends: Ints, spans: Iterable[Span]) -> Flags:
    """Which of the intervals [start, end) meet any of the spans, or the instant of an empty one."""
    merged = np.array(merge_spans(spans), dtype=np.int64).reshape(-1, 2)
    if not len(merged):
        return np.zeros(len(starts), dtype=np.bool_)
    begun = np.searchsorted(merged[:, 0], np.maximum(ends, starts + 1))
    over = np.searchsorted(np.maximum(merged[:, 1], merged[:, 0] + 1), starts, side="right")
    return np.asarray(begun > over)
