"""A stay survives the tracker changing the person's id: legs are chained into visits."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, product
from typing import NamedTuple

from tarry.domain.times import SECOND, Micros, Span, merge_spans
from tarry.domain.visits import Leg

JOIN_TIME = 3 * SECOND
JOIN_DISTANCE_M = 1.0

LegKey = tuple[int, Micros]
_Place = tuple[float, float]


class Joining(NamedTuple):
    """How one source's legs are joined."""

    nearby: bool
    """Whether a new id continues one that vanished beside it, which takes metres."""
    rename_time: Micros = 0
    """How soon a renamed track must be seen under its new id. 0 if the source renames none."""

    @property
    def reach(self) -> Micros:
        return max(JOIN_TIME, self.rename_time)

    def may_continue(self, leg: Leg) -> bool:
        return bool(self.rename_time or leg.appeared)


BY_NEARNESS = Joining(nearby=True)


def joints(removed: Iterable[Leg], added: Iterable[Leg], how: Joining) -> list[Span]:
    """The times at which a leg may start and be joined otherwise because of this change."""
    moved, reach = _loose_ends(removed, how) ^ _loose_ends(added, how), how.reach
    return merge_spans((time, time + reach) for time, _ in moved)


def within(spans: Sequence[Span], outer: Span) -> Sequence[Span]:
    """Those of some sorted spans that start within another."""
    return spans[bisect_left(spans, (outer[0],)) : bisect_left(spans, (outer[1] + 1,))]


def _loose_ends(legs: Iterable[Leg], how: Joining) -> set[tuple[Micros, object]]:
    ends: set[tuple[Micros, object]] = set()
    for leg in legs:
        if how.may_continue(leg):
            ends.add((leg.start, (leg.track_id, leg.appeared)))
        if leg.vanished or leg.successor:
            ends.add((leg.present_until, (leg.track_id, leg.last, leg.successor)))
    return ends


def renamed(legs: Sequence[Leg], rename_time: Micros) -> dict[LegKey, Leg]:
    """The leg that each continues under a new id. Of several renamed to one id, the latest."""
    by_track = defaultdict(list)
    for leg in sorted(legs, key=lambda leg: leg.start):
        by_track[leg.track].append(leg)
    found = {}
    for leg in sorted(legs, key=lambda leg: (leg.present_until, leg.track)):
        if leg.successor is not None:
            later, earliest = by_track[leg.successor], max(leg.present_until, leg.start + 1)
            index = bisect_left(later, earliest, key=lambda each: each.start)
            if index < len(later) and later[index].start <= leg.present_until + rename_time:
                found[later[index].track_id, later[index].start] = leg
    return found


def predecessors(newcomers: Iterable[Leg], legs: Sequence[Leg]) -> dict[LegKey, Leg]:
    """The leg that each newcomer continues, where there is one.

    `legs` are those of the same zone and source that end or start up to `JOIN_TIME` earlier. A
    newcomer must have exactly one possible predecessor, and be the first who could follow it.
    """
    vanished, appeared = _Whereabouts(), _Whereabouts()
    for leg in legs:
        vanished.add(leg, leg.vanished, leg.last)
        appeared.add(leg, leg.appeared, leg.start)
    found = {}
    for newcomer in newcomers:
        recent = vanished.near(newcomer.appeared, newcomer.start - JOIN_TIME, newcomer.start - 1)
        possible = list(islice((leg for leg in recent if _could_follow(leg, newcomer)), 2))
        if len(possible) != 1:
            continue
        [earlier] = possible
        later = appeared.near(earlier.vanished, earlier.last + 1, newcomer.start)
        rank = (newcomer.start, newcomer.track)
        if not any((leg.start, leg.track) < rank and _could_follow(earlier, leg) for leg in later):
            found[newcomer.track_id, newcomer.start] = earlier
    return found


class _Whereabouts:
    """Legs in cells of place and time, since a tracker that restarts renames a whole crowd."""

    def __init__(self) -> None:
        self._cells: dict[tuple[float, float, int], list[tuple[Micros, Leg]]] = defaultdict(list)

    def add(self, leg: Leg, place: _Place | None, time: Micros) -> None:
        if place:
            x, y = (each // JOIN_DISTANCE_M for each in place)
            self._cells[x, y, time // JOIN_TIME].append((time, leg))

    def near(self, place: _Place | None, first: Micros, last: Micros) -> Iterator[Leg]:
        """At least those within the joining distance, from `first` to `last`."""
        assert place
        x, y = (each // JOIN_DISTANCE_M for each in place)
        moments = range(first // JOIN_TIME, last // JOIN_TIME + 1)
        for cell in product((x - 1, x, x + 1), (y - 1, y, y + 1), moments):
            yield from (leg for time, leg in self._cells.get(cell, ()) if first <= time <= last)


def _could_follow(earlier: Leg, later: Leg) -> bool:
    assert earlier.vanished
    assert later.appeared
    return (
        earlier.track_id != later.track_id
        and math.dist(earlier.vanished, later.appeared) <= JOIN_DISTANCE_M
    )


def chain(
    stored: Iterable[tuple[Leg, ...]],
    legs: Sequence[Leg],
    rejoin: Sequence[Span],
    how: Joining = BY_NEARNESS,
) -> list[tuple[Leg, ...]]:
    """`legs` in chains, one a visit.

    Legs that start in a `rejoin` span are joined afresh. Others keep the predecessor that they
    have in `stored`, since what decided it is unchanged and may not be at hand.
    """
    newcomers = [leg for leg in legs if how.may_continue(leg)]
    if not newcomers:
        return [(leg,) for leg in legs]
    starts = [start for start, _ in rejoin]
    undecided = [
        leg
        for leg in newcomers
        if (index := bisect_left(starts, leg.start + 1)) and leg.start <= rejoin[index - 1][1]
    ]
    earlier = {
        (later.track_id, later.start): leg for visit in stored for leg, later in pairwise(visit)
    }
    for leg in undecided:
        earlier.pop((leg.track_id, leg.start), None)
    if how.nearby and undecided:
        earlier |= predecessors((leg for leg in undecided if leg.appeared), legs)
    if how.rename_time:
        keys = {(leg.track_id, leg.start) for leg in undecided}
        earlier |= {key: leg for key, leg in renamed(legs, how.rename_time).items() if key in keys}

    chains: list[list[Leg]] = []
    by_ending: dict[LegKey, list[Leg]] = {}
    for leg in sorted(legs, key=lambda leg: leg.start):
        before = earlier.get((leg.track_id, leg.start)) if how.may_continue(leg) else None
        current = by_ending.pop((before.track_id, before.last), None) if before else None
        if current is None:
            chains.append(current := [])
        current.append(leg)
        by_ending[leg.track_id, leg.last] = current
    return [tuple(each) for each in chains]
