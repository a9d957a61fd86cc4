"""More people are in a zone at once than it should hold."""

from collections import Counter
from itertools import pairwise
from typing import Literal

from pydantic import Field

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Context, Detector, Evidence, ZoneRule, behind
from tarry.domain.rules.runs import Runs
from tarry.domain.times import SECOND, Micros, Span, merge_spans
from tarry.domain.visits import Visit


class HeadCountRule(ZoneRule):
    """More than `limit` visits are under way at once."""

    kind: Literal["head_count"]
    limit: int = Field(ge=0, le=1_000_000)

    def detector(self, context: Context) -> Detector:
        return HeadCount(self, context)


class HeadCount(Runs):
    step = 60 * SECOND
    """A count that dips for less than this has not recovered."""
    margin = 3 * step

    def __init__(self, rule: HeadCountRule, context: Context) -> None:
        super().__init__(rule, context)
        self._limit = rule.limit

    @property
    def memory(self) -> Micros:
        return self.margin

    def touched(self, old: Visit | None, new: Visit | None) -> Span | None:
        if old and new:
            ends = sorted((_gone(old), _gone(new)))
            return (ends[0] - 1, ends[1]) if ends[0] != ends[1] else None
        visit = old or new
        return (visit.start, _gone(visit)) if visit else None

    def runs(self, span: Span, evidence: Evidence) -> list[Episode]:
        visits = self.timeline(span, evidence).overlapping(*span)
        if len(visits) <= self._limit:
            return []
        steps = Counter(max(visit.start, span[0]) for visit in visits)
        steps.subtract(min(_gone(visit), span[1] + 1) for visit in visits)
        times, count = sorted(steps), 0
        crowded = []
        for start, end in pairwise(times):
            count += steps[start]
            if count > self._limit:
                crowded.append((start, end, count))
        episodes = []
        for start, end in merge_spans((each[:2] for each in crowded), self.step):
            peak = max(count for time, _, count in crowded if start <= time < end)
            present = [visit for visit in visits if visit.start <= start < _gone(visit)]
            episodes.append(
                Episode(
                    **self.stamp,
                    **behind(present, evidence),
                    start=start,
                    end=end,
                    time=start,
                    value=self._limit + 1,
                    threshold=self._limit,
                    peak=peak,
                    severity=self.severity,
                    message=f"{peak} in {self.zone.name} at once; the limit is {self._limit}.",
                )
            )
        return episodes


def _gone(visit: Visit) -> Micros:
    """When it stops counting: at its end, unless it was still seen inside at that instant."""
    seen = visit.legs[-1].last if visit.kind == "track" else visit.start
    return max(visit.until, seen + 1)
