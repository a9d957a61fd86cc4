"""Rules about moments, such as entries or denials. Close ones are judged together."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Detector, Evidence, News, Revision
from tarry.domain.stays import ZoneEvent
from tarry.domain.times import Micros, Span, merge_spans
from tarry.domain.visits import Visit


class Mark(NamedTuple):
    time: Micros
    track: str
    track_id: int
    source_id: int
    is_badge: bool
    live: bool

    @classmethod
    def of_visit(cls, visit: Visit, time: Micros) -> "Mark":
        leg = visit.legs[0]
        return cls(time, leg.track, leg.track_id, visit.source_id, False, visit.legs[-1].live)

    @classmethod
    def of_event(cls, event: ZoneEvent) -> "Mark":
        live = not event.history
        return cls(event.time, event.track, event.track_id, event.source_id, True, live)


class Marks(Detector):
    gap: Micros
    """Marks no further apart than this are in one series."""

    @abstractmethod
    def touched(self, news: News) -> Iterable[Mark]:
        """Marks that may have come or gone. `live` says whether that may raise an alert."""

    @abstractmethod
    def marks(self, span: Span, evidence: Evidence) -> Iterable[Mark]: ...

    @abstractmethod
    def judge(self, series: list[Mark], evidence: Evidence) -> list[Episode]: ...

    def series_of(self, track_id: int) -> int:
        """Each track has its own series unless a rule says otherwise."""
        return track_id

    @property
    def memory(self) -> Micros:
        return 2 * self.gap

    def scan(self, span: Span, evidence: Evidence) -> list[Episode]:
        return [
            e for series in self._series(span, None, evidence) for e in self.judge(series, evidence)
        ]

    def review(self, news: News, evidence: Evidence) -> Iterable[Revision]:
        touched = list(self.touched(news))
        if not touched and not news.due:
            return
        keys = None if news.due else {self.series_of(mark.track_id) for mark in touched}
        spans = merge_spans(
            [*news.due, *((mark.time, mark.time) for mark in touched)], 2 * self.gap
        )
        fresh = {(self.series_of(mark.track_id), mark.time) for mark in touched if mark.live}
        found: dict[tuple[int, Micros], list[Episode]] = {}
        stored: dict[str, Episode] = {}
        openable: set[Episode] = set()
        for span in spans:
            first, last = span
            for series in self._series(span, keys, evidence):
                key = self.series_of(series[0].track_id)
                episodes = found[key, series[0].time] = self.judge(series, evidence)
                first, last = min(first, series[0].time), max(last, series[-1].time)
                if any((key, m.time) in fresh or _is_due(m, news.due) for m in series):
                    openable.update(episodes)
            for episode in evidence.episodes(self.zone, self.name, (first, last)):
                if self._was_judged(episode, span, keys, found):
                    stored[episode.id] = episode
        yield Revision(
            list(stored.values()),
            [episode for episodes in found.values() for episode in episodes],
            openable.__contains__,
        )

    def _was_judged(
        self,
        episode: Episode,
        span: Span,
        keys: Collection[int] | None,
        found: dict[tuple[int, Micros], list[Episode]],
    ) -> bool:
        key = self.series_of(episode.subject[0])
        if keys is not None and key not in keys:
            return False
        near = episode.start <= span[1] + self.gap and episode.end > span[0] - self.gap
        return near or any(episode.overlaps(new) for each in found.values() for new in each)

    def _series(
        self, span: Span, keys: Collection[int] | None, evidence: Evidence
    ) -> list[list[Mark]]:
        """Every series with a mark within `gap` of the span, whole."""
        margin = 2 * self.gap
        while True:
            first, last = span[0] - margin, span[1] + margin
            marks = defaultdict(list)
            for mark in sorted(self.marks((first, last), evidence)):
                key = self.series_of(mark.track_id)
                if first <= mark.time <= last and (keys is None or key in keys):
                    marks[key].append(mark)
            near = [
                series
                for each in marks.values()
                for series in self._cut(each)
                if series[0].time <= span[1] + self.gap and series[-1].time >= span[0] - self.gap
            ]
            if all(first + self.gap <= s[0].time and s[-1].time <= last - self.gap for s in near):
                return near
            margin *= 4

    def _cut(self, marks: list[Mark]) -> Iterator[list[Mark]]:
        series = marks[:1]
        for mark in marks[1:]:
            if mark.time - series[-1].time > self.gap:
                yield series
                series = []
            series.append(mark)
        yield series

    def episode_of(
        self, series: list[Mark], allowed: int, tipping: Mark, message: str, evidence: Evidence
    ) -> Episode:
        """One track's series as an episode, broken at the `tipping` mark."""
        return Episode(
            **self.stamp,
            start=series[0].time,
            end=series[-1].time + 1,
            time=tipping.time,
            value=allowed + 1,
            threshold=allowed,
            peak=len(series),
            count=len(series),
            severity=self.severity,
            message=message,
            source=evidence.source(tipping.source_id).name,
            tracks=(tipping.track,) if tipping.track else (),
            subject=(tipping.track_id,),
        )


def _is_due(mark: Mark, due: Iterable[Span]) -> bool:
    return mark.live and any(first <= mark.time <= last for first, last in due)


def times(count: int) -> str:
    return "" if count == 1 else f" {count} times"
