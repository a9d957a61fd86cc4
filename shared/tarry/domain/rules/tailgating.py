"""More tracks go through a door than badges open it."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import Field

from tarry.domain.episodes import Episode
from tarry.domain.errors import Invalid
from tarry.domain.rules.detector import Context, Detector, Evidence, News, ZoneRule
from tarry.domain.rules.marks import Mark, Marks
from tarry.domain.rules.per_visit import who
from tarry.domain.settings import Slug
from tarry.domain.sources import Source
from tarry.domain.stays import ZoneEvent
from tarry.domain.times import SECOND, Micros, Span, from_seconds
from tarry.domain.visits import Visit
from tarry.domain.zones import Zone

_SKEW = 2 * SECOND
"""A swipe may be dated this long after its passage, so a passage waits as long to be judged."""


class TailgatingRule(ZoneRule):
    """A track enters `zone`, the doorway, with no swipe of its own at the `reader` zone."""

    kind: Literal["tailgating"]
    reader: Slug = Field(description="The zone whose `enter` and `touch` events open the door.")
    within: float = Field(10, ge=1, le=600, description="Seconds for which a swipe is good.")

    @property
    def zone_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.zone, self.reader)))

    def check(self, zones: Mapping[str, Zone]) -> None:
        if not zones[self.zone].settings.has_shape:
            raise Invalid(f"zone: {self.zone} has no shape, so no track is seen going through it")

    def detector(self, context: Context) -> Detector:
        return Tailgating(self, context)


class Tailgating(Marks):
    waits_for_clock = True

    def __init__(self, rule: TailgatingRule, context: Context) -> None:
        super().__init__(rule, context)
        self._reader = context.zones[rule.reader]
        self._within = from_seconds(rule.within)
        self.gap = max(self._within, _SKEW)

    def series_of(self, track_id: int) -> int:
        return 0

    def _passages(self, visits: Iterable[Visit]) -> list[Mark]:
        return [
            Mark.of_visit(visit, visit.start)
            for visit in visits
            if self.concerns(visit) and visit.kind in ("track", "crossing")
        ]

    def _swipes(self, events: Iterable[ZoneEvent]) -> list[Mark]:
        return [
            Mark.of_event(event)
            for event in events
            if event.zone_id == self._reader.id and event.type in ("enter", "touch")
        ]

    def touched(self, news: News) -> Iterable[Mark]:
        for change in news.visits:
            if not (change.old and change.new):
                yield from (m._replace(live=change.fresh) for m in self._passages([change.visit]))
        yield from (mark._replace(live=False) for mark in self._swipes(news.events))

    def marks(self, span: Span, evidence: Evidence) -> Iterable[Mark]:
        visits = self.timeline(span, evidence).starting(span[0], span[1] + 1)
        return self._passages(visits) + self._swipes(evidence.events(self._reader, span))

    def judge(self, series: list[Mark], evidence: Evidence) -> list[Episode]:
        swipes = deque(mark.time for mark in series if mark.is_badge)
        episodes, seen = [], set()
        for passage in series:
            # A track that lingers on the threshold enters the doorway several times.
            if passage.is_badge or passage.track_id in seen:
                continue
            seen.add(passage.track_id)
            while swipes and swipes[0] < passage.time - self._within:
                swipes.popleft()
            if swipes and swipes[0] <= passage.time + _SKEW:
                swipes.popleft()
            elif evidence.source(passage.source_id).clock > passage.time + _SKEW:
                message = f"{who(passage.track)} went through {self.zone.name} with no badge."
                episodes.append(self.episode_of([passage], 0, passage, message, evidence))
        return episodes

    def due(self, before: Micros, source: Source, evidence: Evidence) -> Span | None:
        span = (before - _SKEW, min(source.clock - _SKEW - 1, before))
        return span if self._waiting(span, source, evidence) else None

    def wake(self, source: Source, evidence: Evidence) -> Micros | None:
        waiting = self._waiting((source.clock - _SKEW, source.clock), source, evidence)
        return waiting[0].time + _SKEW + 1 if waiting else None

    def _waiting(self, span: Span, source: Source, evidence: Evidence) -> list[Mark]:
        if not source.has_positions or not self.zone.hears(source.name) or span[0] > span[1]:
            return []
        visits = self.timeline(span, evidence).starting(span[0], span[1] + 1)
        return [mark for mark in self._passages(visits) if mark.source_id == source.id]
