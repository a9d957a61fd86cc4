"""Rules for which an episode is one visit, so that one loiterer never hides another."""

from abc import abstractmethod
from collections.abc import Iterable

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Detector, Evidence, News, Revision
from tarry.domain.times import Span
from tarry.domain.visits import Change, Visit


class PerVisit(Detector):
    @abstractmethod
    def breaks(self, visit: Visit) -> bool: ...

    @abstractmethod
    def episode(self, visit: Visit, evidence: Evidence, earlier: Episode | None) -> Episode:
        """`earlier` is its stored episode, given when the visit has only grown at its end."""

    def scan(self, span: Span, evidence: Evidence) -> list[Episode]:
        visits = self.timeline(span, evidence).overlapping(*span)
        return [self.episode(visit, evidence, None) for visit in visits if self.breaks(visit)]

    def review(self, news: News, evidence: Evidence) -> Iterable[Revision]:
        suspects = [change for change in self.changes(news) if self._is_suspect(change)]
        if not suspects:
            return
        visits = [visit for change in suspects for visit in change[:2] if isinstance(visit, Visit)]
        span = (min(visit.start for visit in visits), max(visit.until for visit in visits))
        by_key = {
            (episode.subject[0], episode.start): episode
            for episode in evidence.episodes(self.zone, self.name, span)
        }
        stored, found, fresh = [], [], set()
        for change in suspects:
            key = change.visit.key[1:3]
            if earlier := by_key.pop(key, None):
                stored.append(earlier)
            if (visit := change.new) and self.breaks(visit):
                if earlier or change.fresh or by_key or stored:
                    found.append(self.episode(visit, evidence, None if change.late else earlier))
                if change.fresh:
                    fresh.add(key)
        # An episode from before a change of settings may have had another start.
        stored += [
            episode
            for episode in by_key.values()
            if episode.versions != self.versions and any(map(episode.overlaps, found))
        ]
        yield Revision(stored, found, lambda episode: (episode.subject[0], episode.start) in fresh)

    def _is_suspect(self, change: Change) -> bool:
        old, new, _, _ = change
        if new and self.breaks(new):
            return True
        return old is not None and (new is None or new.until < old.until or self.breaks(old))


def subject(visit: Visit) -> tuple[int, ...]:
    return tuple(leg.track_id for leg in visit.legs)


def who(track: str) -> str:
    return f"Track {track}" if track else "Someone"
