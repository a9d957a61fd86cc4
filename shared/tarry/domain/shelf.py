"""Visits in order of their start, of which the old ones are packed away until they are asked for.

Rules count hours of visits on each write, but seldom look at any that ended minutes ago. Packed,
a visit takes a tenth of the memory.
"""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import cast

import msgspec

from tarry.domain.times import FOREVER, Micros
from tarry.domain.visits import Visit

_FEWEST, _MOST = 8, 64
"""Visits in a pack."""

_DECODER = msgspec.msgpack.Decoder(list[Visit])


class Shelf:
    def __init__(self, visits: Iterable[Visit]) -> None:
        ordered = sorted(visits, key=_order)
        self.starts = array("q", [visit.start for visit in ordered])
        self._places: list[Visit | bytes] = list(ordered)
        """A pack stands in the place of each visit that it holds."""
        self._packed_until = -FOREVER
        self._loose_from = -FOREVER

    def __iter__(self) -> Iterator[Visit]:
        """Leaves the packs as they are."""
        previous = None
        for place in self._places:
            if isinstance(place, Visit):
                yield place
            elif place is not previous:
                yield from _unpacked(place)
            previous = place

    def starting(self, start: Micros, end: Micros) -> list[Visit]:
        """The visits that start in [start, end)."""
        first, stop = bisect_left(self.starts, start), bisect_left(self.starts, end)
        if start <= self._packed_until:
            self._unpack(first, stop)
        return cast(list[Visit], self._places[first:stop])

    def replace(self, visit: Visit, new: Visit | None) -> Visit | None:
        """Put `new`, or nothing, in place of whichever has the key of `visit`. Return that one."""
        start = visit.start
        first = bisect_left(self.starts, start)
        if new and first < len(self._places) and self._places[first] is visit:
            self._places[first] = new
            return visit
        stop = bisect_right(self.starts, start, first)
        self._loose_from = min(self._loose_from, start)
        if start <= self._packed_until:
            # With the one after, so that no visit is put in the midst of a pack.
            self._unpack(first, stop + 1)
        loose = cast(list[Visit], self._places)
        index = bisect_left(loose, order := _order(visit), first, stop, key=_order)
        old = loose[index] if index < stop and _order(loose[index]) == order else None
        if old and new:
            loose[index] = new
        elif old:
            del loose[index], self.starts[index]
        elif new:
            loose.insert(index, new)
            self.starts.insert(index, start)
        return old

    def pack(self, before: Micros) -> None:
        """Those that start before this time."""
        first, stop = bisect_left(self.starts, self._loose_from), bisect_left(self.starts, before)
        for kind, run in groupby(self._places[first:stop], type):
            loose = list(run)
            for offset in range(0, len(loose) - _FEWEST + 1 if kind is Visit else 0, _MOST):
                part, index = loose[offset : offset + _MOST], first + offset
                pack = zlib.compress(msgspec.msgpack.encode(part), 1)
                self._places[index : index + len(part)] = [pack] * len(part)
                self._loose_from = self.starts[index + len(part) - 1]
                self._packed_until = max(self._packed_until, self._loose_from)
            first += len(loose)

    def forget(self, before: Micros, spared: Iterable[Visit]) -> None:
        """Drop those that start before this time, but for some of them."""
        stop, kept = bisect_left(self.starts, before), sorted(spared, key=_order)
        self._unpack(stop, stop + 1)
        self._places[:stop] = kept
        self.starts[:stop] = array("q", [visit.start for visit in kept])

    def _unpack(self, first: int, stop: int) -> None:
        places = self._places
        for index in range(first, min(stop, len(places))):
            if isinstance(pack := places[index], bytes):
                while index and places[index - 1] is pack:
                    index -= 1
                visits = _unpacked(pack)
                places[index : index + len(visits)] = visits
                self._loose_from = min(self._loose_from, self.starts[index])


def _order(visit: Visit) -> tuple[Micros, int, str]:
    return visit.start, visit.legs[0].track_id, visit.kind


def _unpacked(pack: bytes) -> list[Visit]:
    return _DECODER.decode(zlib.decompress(pack))
