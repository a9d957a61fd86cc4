"""Someone is where they should not be, or crosses a line."""

from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import Field

from tarry.domain.episodes import Episode
from tarry.domain.errors import Invalid
from tarry.domain.rules.detector import Context, Detector, Evidence, News, ZoneRule
from tarry.domain.rules.marks import Mark, Marks, times
from tarry.domain.rules.per_visit import who
from tarry.domain.rules.schedule import Hours, first_within
from tarry.domain.settings import Label
from tarry.domain.times import Micros, Span, from_seconds
from tarry.domain.visits import Visit
from tarry.domain.zones import Zone


class ForbiddenRule(ZoneRule):
    """Any visit is an alert. On a line, which may have a direction, it is called a tripwire."""

    kind: Literal["forbidden", "tripwire"]
    allow: list[Label] = Field([], max_length=100, description="Classes that may come.")
    schedule: list[Hours] | None = Field(
        None, min_length=1, max_length=50, description="When it is forbidden. Default: always."
    )
    within: float = Field(
        300, ge=1, le=86_400, description="A track's entries this close, in seconds, are one alert."
    )

    def check(self, zones: Mapping[str, Zone]) -> None:
        if self.kind == "tripwire" and not zones[self.zone].settings.line:
            raise Invalid(f"zone: a tripwire needs a zone with a line, and {self.zone} has none")

    def detector(self, context: Context) -> Detector:
        return Forbidden(self, context)


class Forbidden(Marks):
    def __init__(self, rule: ForbiddenRule, context: Context) -> None:
        super().__init__(rule, context)
        self._rule, self._context = rule, context
        self.gap = from_seconds(rule.within)

    def _offence(self, visit: Visit | None) -> Micros | None:
        """When the visit became forbidden: on entry, or when the hours began."""
        visit = self.concerns(visit)
        if visit is None or visit.class_ in self._rule.allow:
            return None
        if self._rule.schedule is None:
            return visit.start
        timezone, holidays = self._context.timezone, self._context.holidays
        # At the instant of leaving, one is no longer there.
        seen = visit.legs[-1].last if visit.kind == "track" else visit.start
        last = max(visit.until - 1, seen)
        return first_within(self._rule.schedule, visit.start, last, timezone, holidays)

    def touched(self, news: News) -> Iterable[Mark]:
        for change in news.visits:
            before, after = self._offence(change.old), self._offence(change.new)
            if before is not None and before != after:
                yield Mark.of_visit(change.visit, before)._replace(live=False)
            # A visit that goes on counts too: the rule may be newer than its entry.
            if after is not None:
                yield Mark.of_visit(change.visit, after)._replace(live=change.fresh)

    def marks(self, span: Span, evidence: Evidence) -> Iterable[Mark]:
        for visit in self.timeline(span, evidence).overlapping(*span):
            if (time := self._offence(visit)) is not None:
                yield Mark.of_visit(visit, time)

    def judge(self, series: list[Mark], evidence: Evidence) -> list[Episode]:
        verb = "crossed" if self.zone.settings.line else "was in"
        when = " at this time" if self._rule.schedule else ""
        message = (
            f"{who(series[0].track)} {verb} {self.zone.name}{times(len(series))}, "
            f"which is forbidden{when}."
        )
        return [self.episode_of(series, 0, series[0], message, evidence)]
