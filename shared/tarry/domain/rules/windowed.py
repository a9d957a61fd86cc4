"""`visits`, `occupation` and `mean_duration`: runs of windows above their thresholds."""

import math
from abc import abstractmethod
from functools import lru_cache
from itertools import groupby
from typing import ClassVar, NamedTuple

from tarry.domain.episodes import Episode
from tarry.domain.metrics import Metric
from tarry.domain.rules.detector import Context, Evidence, ZoneRule, behind
from tarry.domain.rules.runs import Runs, moved_time
from tarry.domain.rules.thresholds import Thresholds, say
from tarry.domain.sources import Source
from tarry.domain.timeline import Timeline
from tarry.domain.times import SECOND, Micros, Span, spoken
from tarry.domain.visits import Visit
from tarry.domain.windows import Grid, Window

_ROUNDING = 1e-9
"""With σ = 0 the threshold is the usual value, and rounding must not put that above it."""


class Excess(NamedTuple):
    """A window above its threshold."""

    time: Micros
    window: Window
    value: float
    """At `time`."""
    threshold: float
    peak: float


class Windowed(Runs):
    metric: ClassVar[Metric]

    def __init__(
        self, rule: ZoneRule, context: Context, grid: Grid, thresholds: Thresholds
    ) -> None:
        super().__init__(rule, context)
        self._grid, self._thresholds = grid, thresholds
        self._width, self.step = grid.width_s * SECOND, grid.shift_s * SECOND
        self._overlap = self._width - self.step
        self.margin = self._width + self.step
        # Each write asks about the same few windows.
        self._threshold = lru_cache(4 * self.margin // self.step)(thresholds.at)

    @property
    def memory(self) -> Micros:
        return self.margin + self._width

    @abstractmethod
    def moved(self, old: Visit | None, new: Visit | None) -> Span | None:
        """The instants whose windows may have another value."""

    @abstractmethod
    def value(self, timeline: Timeline, start: Micros, end: Micros) -> float: ...

    @abstractmethod
    def passed(
        self, timeline: Timeline, window: Window, threshold: float, evidence: Evidence
    ) -> tuple[Micros, float] | None:
        """When a window that is above the threshold got there, and with what value."""

    @abstractmethod
    def tell(self, value: str, length: str) -> str: ...

    def visits_behind(self, timeline: Timeline, excess: Excess) -> list[Visit]:
        return timeline.starting(excess.window.start, min(excess.time + 1, excess.window.end))

    def touched(self, old: Visit | None, new: Visit | None) -> Span | None:
        # Episodes are laid out by their windows' last steps, which unlike windows never overlap.
        span = self.moved(old, new)
        return span and (span[0], span[1] + self._overlap)

    def runs(self, span: Span, evidence: Evidence) -> list[Episode]:
        windows = self._grid.stepping_on(*span)
        timeline = self.timeline((windows[0].start, windows[-1].end), evidence)
        excesses = [
            None if threshold is None else self._excess(timeline, window, threshold, evidence)
            for window, threshold in zip(windows, map(self._threshold, windows), strict=True)
        ]
        if not any(excesses):
            return []
        return [
            self._episode([excess for excess in run if excess], timeline, evidence)
            for above, run in groupby(excesses, key=bool)
            if above
        ]

    def _excess(
        self, timeline: Timeline, window: Window, threshold: float, evidence: Evidence
    ) -> Excess | None:
        peak = self.value(timeline, window.start, window.end)
        if peak <= threshold + _ROUNDING:
            return None
        passed = self.passed(timeline, window, threshold, evidence)
        return passed and Excess(passed[0], window, passed[1], threshold, peak)

    def _episode(self, run: list[Excess], timeline: Timeline, evidence: Evidence) -> Episode:
        first = min(run)
        worst, verdict = max(
            ((excess, self._thresholds.judge(excess.window, excess.peak)) for excess in run),
            key=lambda judged: (judged[1].rarity_days or 0, judged[0].peak),
        )
        told = self.tell(say(self.metric, worst.peak), spoken(self._grid.width_s))
        return Episode(
            **self.stamp,
            **behind(self.visits_behind(timeline, first), evidence),
            start=run[0].window.start + self._overlap,
            end=run[-1].window.end,
            window=first.window[:2],
            time=first.time,
            value=first.value,
            threshold=first.threshold,
            peak=worst.peak,
            rarity_days=verdict.rarity_days,
            severity=verdict.severity,
            message=f"{told}; {verdict.usual}.",
            family=self._thresholds.family,
        )

    def still_holds(self, episode: Episode, evidence: Evidence) -> bool:
        assert episode.window is not None
        value = self.value(self.timeline(episode.window, evidence), *episode.window)
        return value > episode.threshold + _ROUNDING


class Visits(Windowed):
    metric = "visits"

    def moved(self, old: Visit | None, new: Visit | None) -> Span | None:
        visit = old or new
        return (visit.start, visit.start) if visit and not (old and new) else None

    def value(self, timeline: Timeline, start: Micros, end: Micros) -> float:
        return timeline.count(start, end)

    def passed(
        self, timeline: Timeline, window: Window, threshold: float, evidence: Evidence
    ) -> tuple[Micros, float]:
        count = math.floor(threshold + _ROUNDING) + 1
        return timeline.nth_start(window.start, count), count

    def tell(self, value: str, length: str) -> str:
        if value == "1":
            return f"A visit to {self.zone.name}"
        return f"{value} visits to {self.zone.name} in {length}"


class Occupation(Windowed):
    metric = "occupation"

    def moved(self, old: Visit | None, new: Visit | None) -> Span | None:
        return moved_time(old, new)

    def value(self, timeline: Timeline, start: Micros, end: Micros) -> float:
        return timeline.busy.within(start, end) / (end - start)

    def passed(
        self, timeline: Timeline, window: Window, threshold: float, evidence: Evidence
    ) -> tuple[Micros, float] | None:
        length = window.end - window.start
        allowed = round(threshold * length)
        if timeline.busy.within(window.start, window.end) <= allowed:
            return None
        return timeline.busy.passes(window.start, allowed), (allowed + 1) / length

    def visits_behind(self, timeline: Timeline, excess: Excess) -> list[Visit]:
        return [v for v in timeline.overlapping(excess.window.start, excess.time) if v.timed]

    def tell(self, value: str, length: str) -> str:
        return f"{self.zone.name} occupied for {value} of {length}"


class MeanDuration(Windowed):
    """A mean can fall again, so a window is judged only once it and all its visits are over."""

    metric = "mean_duration"
    waits_for_clock = True

    def moved(self, old: Visit | None, new: Visit | None) -> Span | None:
        visit = old or new
        closed = (old and not old.open) or (new and not new.open)
        return (visit.start, visit.start) if visit and closed else None

    def value(self, timeline: Timeline, start: Micros, end: Micros) -> float:
        visits = [
            visit for visit in timeline.starting(start, end) if visit.timed and not visit.open
        ]
        return sum(visit.until - visit.start for visit in visits) / (len(visits) or 1) / SECOND

    def passed(
        self, timeline: Timeline, window: Window, threshold: float, evidence: Evidence
    ) -> tuple[Micros, float] | None:
        visits = timeline.starting(window.start, window.end)
        if any(v.open or evidence.source(v.source_id).clock < window.end for v in visits):
            return None
        time = max(window.end, *(visit.until for visit in visits))
        return time, self.value(timeline, window.start, window.end)

    def due(self, before: Micros, source: Source, evidence: Evidence) -> Span | None:
        # Windows that begin after `before` can only hold visits that are news themselves.
        windows = self._grid.stepping_on(before, min(source.clock, before + self._overlap))
        ended = [window for window in windows if window.end <= source.clock]
        return (ended[0].start, ended[-1].end - 1) if ended else None

    def wake(self, source: Source, evidence: Evidence) -> Micros | None:
        window = self._grid.stepping_on(source.clock, source.clock)[0]
        return window.end if source.newest and source.newest >= window.start else None

    def tell(self, value: str, length: str) -> str:
        return f"Visits to {self.zone.name} lasted {value} on average over {length}"
