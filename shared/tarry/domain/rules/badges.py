"""Rules on what card readers report."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import (
    Context,
    Detector,
    Evidence,
    News,
    Revision,
    ZoneRule,
    behind,
)
from tarry.domain.rules.marks import Mark, Marks, times
from tarry.domain.rules.per_visit import PerVisit, subject
from tarry.domain.stays import EventType, ZoneEvent
from tarry.domain.times import FOREVER, MINUTE, Span, from_seconds, spoken
from tarry.domain.visits import Visit


class BadgeRule(ZoneRule):
    """A badge leaves without having entered, never leaves, or enters for the first time."""

    kind: Literal["exit_without_entry", "entry_without_exit", "first_time"]

    def detector(self, context: Context) -> Detector:
        if self.kind == "exit_without_entry":
            return ExitWithoutEntry(self, context)
        return (FirstTime if self.kind == "first_time" else EntryWithoutExit)(self, context)


class DenialsRule(ZoneRule):
    """One badge is denied `count` times within some seconds."""

    kind: Literal["repeated_denials"]
    count: int = Field(3, ge=1, le=1000)
    within: float = Field(300, ge=1, le=86_400)

    def detector(self, context: Context) -> Detector:
        return RepeatedDenials(self, context)


class _EventMarks(Marks):
    type: EventType

    def __init__(self, rule: ZoneRule, context: Context) -> None:
        super().__init__(rule, context)
        self._class_of = context.class_of

    def _marks_of(self, events: Iterable[ZoneEvent]) -> list[Mark]:
        return [
            Mark.of_event(event)
            for event in events
            if event.type == self.type
            and self.class_ in (None, self._class_of(event.track, event.class_))
        ]

    def touched(self, news: News) -> Iterable[Mark]:
        return self._marks_of(news.events)

    def marks(self, span: Span, evidence: Evidence) -> Iterable[Mark]:
        return self._marks_of(evidence.events(self.zone, span))


class RepeatedDenials(_EventMarks):
    type = "denied"

    def __init__(self, rule: DenialsRule, context: Context) -> None:
        super().__init__(rule, context)
        self.gap, self._count = from_seconds(rule.within), rule.count

    def judge(self, series: list[Mark], evidence: Evidence) -> list[Episode]:
        for first, last in zip(series, series[self._count - 1 :], strict=False):
            if last.time - first.time <= self.gap:
                message = f"Badge {last.track} was denied at {self.zone.name}{times(len(series))}."
                return [self.episode_of(series, self._count - 1, last, message, evidence)]
        return []


class ExitWithoutEntry(_EventMarks):
    type = "exit"
    gap = MINUTE

    def touched(self, news: News) -> Iterable[Mark]:
        yield from super().touched(news)
        for change in news.visits:
            for visit in (change.old, change.new):
                if visit and _ended_by_exit(visit):
                    live = change.fresh and visit is change.old
                    yield Mark.of_visit(visit, visit.until)._replace(live=live)

    def marks(self, span: Span, evidence: Evidence) -> Iterable[Mark]:
        matched = {
            (visit.legs[0].track_id, visit.until)
            for visit in evidence.timeline(self.zone, span).overlapping(*span)
            if _ended_by_exit(visit)
        }
        return [m for m in super().marks(span, evidence) if (m.track_id, m.time) not in matched]

    def judge(self, series: list[Mark], evidence: Evidence) -> list[Episode]:
        left = f"Badge {series[0].track} left {self.zone.name}{times(len(series))}"
        return [self.episode_of(series, 0, series[0], f"{left} without having entered.", evidence)]


def _ended_by_exit(visit: Visit) -> bool:
    return visit.kind == "stay" and not visit.open and not visit.lost


class EntryWithoutExit(PerVisit):
    def breaks(self, visit: Visit) -> bool:
        return not visit.timed

    def episode(self, visit: Visit, evidence: Evidence, earlier: Episode | None) -> Episode:
        entered = f"Badge {visit.legs[0].track} entered {self.zone.name}"
        message = f"{entered} and had not badged out {spoken(visit.seconds)} later."
        return _once(self, visit, visit.until, message, evidence)


class FirstTime(Detector):
    moves_freely = True

    def scan(self, span: Span, evidence: Evidence) -> list[Episode]:
        visits = self.timeline(span, evidence).starting(span[0], span[1] + 1)
        return self._firsts({v.legs[0].track_id for v in visits if _is_badge(v)}, evidence)

    def review(self, news: News, evidence: Evidence) -> Iterable[Revision]:
        moved = [c for c in news.visits if _is_badge(c.visit) and not (c.old and c.new)]
        if not moved:
            return
        badges = {change.visit.legs[0].track_id for change in moved}
        fresh = {change.visit.key[1:3] for change in moved if change.fresh and change.new}
        stored = evidence.episodes(self.zone, self.name, (0, FOREVER))
        yield Revision(
            [episode for episode in stored if episode.subject[0] in badges],
            self._firsts(badges, evidence),
            lambda episode: (episode.subject[0], episode.start) in fresh,
        )

    def _firsts(self, badges: set[int], evidence: Evidence) -> list[Episode]:
        episodes = []
        for badge in sorted(badges):
            if visit := self.concerns(evidence.first_visit(self.zone, badge)):
                message = f"Badge {visit.legs[0].track} is in {self.zone.name} for the first time."
                episodes.append(_once(self, visit, visit.start, message, evidence))
        return episodes


def _is_badge(visit: Visit) -> bool:
    return visit.kind in ("stay", "touch") and bool(visit.legs[0].track)


def _once(rule: Detector, visit: Visit, time: int, message: str, evidence: Evidence) -> Episode:
    return Episode(
        **rule.stamp,
        **behind([visit], evidence),
        subject=subject(visit),
        start=visit.start,
        end=max(time, visit.start + 1),
        time=time,
        value=1,
        threshold=0,
        peak=1,
        severity=rule.severity,
        message=message,
    )
