"""One zone's visits in order of time, kept ready for the questions that rules ask on each write."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable

from tarry.domain.times import MINUTE, Micros, merge_spans
from tarry.domain.visits import Visit, VisitKey

_SHORT = MINUTE


class Timeline:
    def __init__(self, visits: Iterable[Visit] = ()) -> None:
        self.visits = sorted(visits, key=lambda visit: visit.start)
        self._starts = [visit.start for visit in self.visits]
        # Short visits are found by their start. Only the others have to be looked through.
        self._long: dict[VisitKey, Visit] = {
            visit.key: visit for visit in self.visits if visit.until - visit.start > _SHORT
        }
        self._continuations = sorted(leg.start for v in self.visits for leg in v.legs[1:])
        self._classes: dict[str, Timeline] = {}
        self._busy: _Union | None = None

    def of_class(self, class_: str | None) -> "Timeline":
        if class_ is None:
            return self
        if class_ not in self._classes:
            self._classes[class_] = Timeline(v for v in self.visits if v.class_ == class_)
        return self._classes[class_]

    def replace(self, old: Visit | None, new: Visit | None) -> None:
        """Both have the same key. An `old` that is not here is passed over."""
        visit = new or old
        assert visit is not None
        key = visit.key
        first, index = (
            bisect_left(self._starts, visit.start),
            bisect_right(self._starts, visit.start),
        )
        old = None
        for place in range(first, index):
            if self.visits[place].key == key:
                old, index = self.visits.pop(place), place
                del self._starts[place]
                self._long.pop(key, None)
                for leg in old.legs[1:]:
                    del self._continuations[bisect_left(self._continuations, leg.start)]
                break
        if new:
            self.visits.insert(index, new)
            self._starts.insert(index, new.start)
            if new.until - new.start > _SHORT:
                self._long[key] = new
            for leg in new.legs[1:]:
                insort(self._continuations, leg.start)
        if self._busy:
            self._update_busy(self._busy, old, new)
        for class_, timeline in self._classes.items():
            before = old if old and old.class_ == class_ else None
            after = new if new and new.class_ == class_ else None
            if before or after:
                timeline.replace(before, after)

    def _update_busy(self, busy: "_Union", old: Visit | None, new: Visit | None) -> None:
        kept = new.until if new and new.timed else None
        if old and old.timed and (kept is None or kept < old.until):
            start = old.start if kept is None else kept
            busy.remove(start, old.until)
            for other in self.overlapping(start, old.until):
                if other.timed:
                    busy.add(other.start, other.until)
        elif new and new.timed:
            busy.add(new.start, new.until)

    def starting(self, start: Micros, end: Micros) -> list[Visit]:
        """The visits that start in [start, end)."""
        return self.visits[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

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
    def busy(self) -> "_Union":
        """The time with anyone inside."""
        if self._busy is None:
            self._busy = _Union((v.start, v.until) for v in self.visits if v.timed)
        return self._busy


class _Union:
    """Disjoint spans, with running totals that are brought up to date when they are read."""

    def __init__(self, spans: Iterable[tuple[Micros, Micros]]) -> None:
        merged = merge_spans(spans)
        self._starts = [start for start, _ in merged]
        self._ends = [end for _, end in merged]
        self._totals = [0]

    def add(self, start: Micros, end: Micros) -> None:
        first, stop = bisect_left(self._ends, start), bisect_right(self._starts, end)
        if first < stop:
            start, end = min(start, self._starts[first]), max(end, self._ends[stop - 1])
        self._starts[first:stop], self._ends[first:stop] = [start], [end]
        del self._totals[first + 1 :]

    def remove(self, start: Micros, end: Micros) -> None:
        first, stop = bisect_right(self._ends, start), bisect_left(self._starts, end)
        if first < stop:
            rests = [(self._starts[first], start), (end, self._ends[stop - 1])]
            self._starts[first:stop] = [low for low, high in rests if low < high]
            self._ends[first:stop] = [high for low, high in rests if low < high]
            del self._totals[first + 1 :]

    def before(self, instant: Micros) -> Micros:
        """The time covered up to `instant`."""
        totals = self._totals
        for index in range(len(totals) - 1, len(self._starts)):
            totals.append(totals[-1] + self._ends[index] - self._starts[index])
        index = bisect_left(self._starts, instant)
        if index and self._ends[index - 1] > instant:
            return totals[index] - self._ends[index - 1] + instant
        return totals[index]

    def within(self, start: Micros, end: Micros) -> Micros:
        return self.before(end) - self.before(start)

    def passes(self, start: Micros, amount: Micros) -> Micros:
        """The instant after which more than `amount` has been covered since `start`."""
        target = self.before(start) + amount
        index = bisect_right(self._totals, target) - 1
        return max(start, self._starts[index] + target - self._totals[index])
