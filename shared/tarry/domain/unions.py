"""The time that some spans cover, kept up to date as they come and go."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from tarry.domain.times import Micros, merge_spans


class Union:
    """Disjoint spans, with running totals that are brought up to date when they are read."""

    def __init__(self, spans: Iterable[tuple[Micros, Micros]]) -> None:
        merged = merge_spans(spans)
        self._starts = array("q", [start for start, _ in merged])
        self._ends = array("q", [end for _, end in merged])
        self._totals = array("q", [0])

    def add(self, start: Micros, end: Micros) -> None:
        first, stop = bisect_left(self._ends, start), bisect_right(self._starts, end)
        if first == stop:
            self._starts.insert(first, start)
            self._ends.insert(first, end)
        else:
            self._starts[first] = min(start, self._starts[first])
            self._ends[first] = max(end, self._ends[stop - 1])
            del self._starts[first + 1 : stop], self._ends[first + 1 : stop]
        del self._totals[first + 1 :]

    def remove(self, start: Micros, end: Micros) -> None:
        first, stop = bisect_right(self._ends, start), bisect_left(self._starts, end)
        if first < stop:
            rests = [(self._starts[first], start), (end, self._ends[stop - 1])]
            self._starts[first:stop] = array("q", [low for low, high in rests if low < high])
            self._ends[first:stop] = array("q", [high for low, high in rests if low < high])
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
