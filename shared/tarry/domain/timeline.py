"""One zone's visits in order of time, kept ready for the questions that rules ask on each write."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable

from tarry.domain.shelf import Shelf
from tarry.domain.times import FOREVER, MINUTE, Micros
from tarry.domain.unions import Union
from tarry.domain.visits import Visit, VisitKey

_SHORT = MINUTE


class Timeline:
    def __init__(self, visits: Iterable[Visit] = ()) -> None:
        visits = list(visits)
        self._shelf = Shelf(visits)
        self._starts, self.starting = self._shelf.starts, self._shelf.starting
        # Short visits are found by their start. Only the others have to be looked through.
        self._long: dict[VisitKey, Visit] = {
            visit.key: visit for visit in visits if visit.until - visit.start > _SHORT
        }
        self._continuations = sorted(leg.start for visit in visits for leg in visit.legs[1:])
        self._classes: dict[str, Timeline] = {}
        self._busy: Union | None = None

    def of_class(self, class_: str | None) -> "Timeline":
        if class_ is None:
            return self
        if class_ not in self._classes:
            self._classes[class_] = Timeline(v for v in self._shelf if v.class_ == class_)
        return self._classes[class_]

    def replace(self, old: Visit | None, new: Visit | None) -> None:
        """Both have the same key. An `old` that is not here is passed over."""
        visit = old or new
        assert visit is not None
        if old := self._shelf.replace(visit, new):
            if old.until - old.start > _SHORT:
                del self._long[old.key]
            for leg in old.legs[1:]:
                del self._continuations[bisect_left(self._continuations, leg.start)]
        if new:
            if new.until - new.start > _SHORT:
                self._long[new.key] = new
            for leg in new.legs[1:]:
                insort(self._continuations, leg.start)
        if self._busy:
            self._update_busy(self._busy, old, new)
        for class_, timeline in self._classes.items():
            before = old if old and old.class_ == class_ else None
            after = new if new and new.class_ == class_ else None
            if before or after:
                timeline.replace(before, after)

    def _update_busy(self, busy: Union, old: Visit | None, new: Visit | None) -> None:
        kept = new.until if new and new.timed else None
        if old and old.timed and (kept is None or kept < old.until):
            start = old.start if kept is None else kept
            busy.remove(start, old.until)
            for other in self.overlapping(start, old.until):
                if other.timed:
                    busy.add(other.start, other.until)
        elif new and new.timed:
            busy.add(new.start, new.until)

    def pack(self, before: Micros) -> None:
        """Save memory on the visits that start before this time."""
        self._shelf.pack(before)
        for timeline in self._classes.values():
            timeline.pack(before)

    def forget(self, before: Micros) -> None:
        """From now on, answers hold only from this time on."""
        near = before - _SHORT
        self._long = {
            key: v for key, v in self._long.items() if v.start >= near or v.until >= before
        }
        spared = [visit for visit in self._long.values() if visit.start < near]
        self._shelf.forget(near, spared)
        oldest = min((visit.start for visit in spared), default=near)
        del self._continuations[: bisect_left(self._continuations, oldest)]
        if self._busy:
            self._busy.remove(-FOREVER, near)
        for timeline in self._classes.values():
            timeline.forget(before)

    def overlapping(self, first: Micros, last: Micros) -> list[Visit]:
        """The visits under way at any instant from `first` to `last`, both included."""
        near = first - _SHORT
        return [v for v in self._long.values() if v.start < near and v.until >= first] + [
            v for v in self.starting(near, last + 1) if v.until >= first
        ]

    def with_legs_starting(self, first: Micros, last: Micros) -> list[Visit]:
        """At least the visits that have a leg which starts from `first` to `last`."""
        if bisect_left(self._continuations, first) < bisect_right(self._continuations, last):
            return self.overlapping(first, last)
        return self.starting(first, last + 1)

    def count(self, start: Micros, end: Micros) -> int:
        return bisect_left(self._starts, end) - bisect_left(self._starts, start)

    def nth_start(self, start: Micros, count: int) -> Micros:
        """When the `count`th visit from `start` on began."""
        return self._starts[bisect_left(self._starts, start) + count - 1]

    @property
    def busy(self) -> Union:
        """The time with anyone inside."""
        if self._busy is None:
            self._busy = Union((v.start, v.until) for v in self._shelf if v.timed)
        return self._busy
