"""Rules for which an episode is an unbroken run of time above a threshold."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Detector, Evidence, News, Revision
from tarry.domain.times import Micros, Span, merge_spans
from tarry.domain.visits import Visit


class Runs(Detector):
    moves_freely = True
    step: Micros
    """Runs closer than this are one."""
    margin: Micros
    """How far around a change to look, so that any episode which starts near it is seen whole."""

    @abstractmethod
    def touched(self, old: Visit | None, new: Visit | None) -> Span | None:
        """The time whose runs may differ now that `old` has become `new`."""

    @abstractmethod
    def runs(self, span: Span, evidence: Evidence) -> list[Episode]:
        """The episodes in the span, cut off at its ends."""

    def scan(self, span: Span, evidence: Evidence) -> list[Episode]:
        return self.runs(_widened(span, self.margin), evidence)

    def review(self, news: News, evidence: Evidence) -> Iterable[Revision]:
        spans, fresh = list(news.due), []
        for old, new, is_fresh, _ in self.changes(news):
            if span := self.touched(old, new):
                spans.append(span)
                if is_fresh:
                    fresh.append(span)
        if not spans:
            return
        for span in news.due:
            if any(v.legs[-1].live for v in self.timeline(span, evidence).starting(*span)):
                fresh.append(span)
        for span in merge_spans(spans, gap=2 * self.margin):
            stored = evidence.episodes(self.zone, self.name, _widened(span, self.step))
            if stored or self.runs(span, evidence):
                yield Revision(stored, self._found(span, stored, evidence), partial(_meets, fresh))

    def _found(self, span: Span, stored: list[Episode], evidence: Evidence) -> list[Episode]:
        """Whole episodes near the span. Stored ones supply what lies beyond the margin."""
        near, far = _widened(span, self.step), _widened(span, self.margin)
        found = [episode for episode in self.runs(far, evidence) if _meets([near], episode)]
        for old in stored:
            parts = [index for index, episode in enumerate(found) if episode.overlaps(old)]
            if parts and old.start < far[0]:
                new = found[parts[0]]
                worst = max(old, new, key=lambda each: (each.rarity_days or 0, each.peak))
                found[parts[0]] = replace(
                    old,
                    end=new.end,
                    peak=worst.peak,
                    rarity_days=worst.rarity_days,
                    severity=worst.severity,
                    message=worst.message,
                )
            if parts and old.end > far[1]:
                found[parts[-1]] = replace(found[parts[-1]], end=old.end)
        return found


def moved_time(old: Visit | None, new: Visit | None) -> Span | None:
    """The time that only one of the two is known to fill."""
    before = old if old and old.timed else None
    after = new if new and new.timed else None
    if before and after:
        if before.until == after.until:
            return None
        return (min(before.until, after.until), max(before.until, after.until))
    visit = before or after
    return (visit.start, visit.until) if visit else None


def _widened(span: Span, margin: Micros) -> Span:
    return (span[0] - margin, span[1] + margin)


def _meets(spans: Iterable[Span], episode: Episode) -> bool:
    return any(episode.start <= last and first < episode.end for first, last in spans)
