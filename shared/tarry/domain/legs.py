"""From samples to legs: fold each stretch afresh, then splice it into what is stored.

Whether two samples inside belong to one leg depends only on the samples between them. So a
stretch decides everything within itself, and stored legs supply only what lies beyond its ends.
Live ingestion, late data and rebuilds all go this way, each with stretches of its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tarry.domain.plan import Plan
from tarry.domain.samples import Stretches, ends
from tarry.domain.signals import Pause, Signal, pauses
from tarry.domain.sources import Source
from tarry.domain.times import Micros
from tarry.domain.visits import Leg
from tarry.domain.zones import Zone


class Track(NamedTuple):
    id: int
    name: str
    source: Source


def fold(
    stretches: Stretches,
    tracks: Sequence[Track],
    plan: Plan,
    signals: Mapping[int, Sequence[Signal]] | None = None,
) -> dict[int, dict[int, list[Leg]]]:
    """Legs by stretch and zone id, in order of time. `tracks` and `signals` go by stretch."""
    samples, lasts = stretches.samples, stretches.lasts
    time = samples.time
    sizes = lasts - stretches.firsts + 1
    stretch = np.repeat(np.arange(len(tracks)), sizes)
    timeout = np.repeat([track.source.track_timeout for track in tracks], sizes)

    next_time = np.append(time[1:], 0)
    has_next = next_time - time <= timeout
    paused: dict[int, Pause] = {}
    for index, sent in (signals or {}).items():
        head, tail = int(stretches.firsts[index]), lasts[index]
        for at_row, pause in pauses(time[head : tail + 1], sent, tracks[index].source).items():
            paused[head + at_row] = pause
            has_next[head + at_row] = not pause.ended and next_time[head + at_row] <= pause.until
    has_next[lasts] = False

    area, row = plan.inside(samples)
    continues = np.zeros(len(row), np.bool_)
    continues[1:] = (
        (area[1:] == area[:-1])
        & (stretch[row[1:]] == stretch[row[:-1]])
        & has_next[row[:-1]]
        & (time[row[1:]] - next_time[row[:-1]] <= plan.grace[area[1:]])
    )
    heads = np.flatnonzero(~continues)
    zones = [plan.areas[index] for index in area[heads].tolist()]
    first, last = row[heads], row[ends(heads, len(row))]
    for line in plan.lines:
        crossed = plan.crossings(line, samples, has_next)
        zones += [line] * len(crossed)
        first, last = np.append(first, crossed), np.append(last, crossed)

    legs: dict[int, dict[int, list[Leg]]] = defaultdict(dict)
    for zone, final, index, start, end, after, seen_after, seen_before, class_, history, *at in zip(
        zones,
        last.tolist(),
        stretch[first].tolist(),
        time[first].tolist(),
        time[last].tolist(),
        next_time[last].tolist(),
        has_next[last].tolist(),
        has_next[first - 1].tolist(),
        samples.class_[first].to_list(),
        samples.history[last].tolist(),
        zip(samples.x[first].tolist(), samples.y[first].tolist(), strict=True),
        zip(samples.x[last].tolist(), samples.y[last].tolist(), strict=True),
        strict=True,
    ):
        track = tracks[index]
        if not zone.hears(track.source.name):
            continue
        if zone.settings.line:
            leg = Leg(track.id, track.name, start, end, None, class_, not history)
        else:
            leg = Leg(
                track.id,
                track.name,
                start,
                end,
                after if seen_after else None,
                class_,
                not history,
                None if seen_before else at[0],
                None if seen_after else at[1],
            )
            if final in paused:
                leg = _followed_by(leg, paused[final])
        legs[index].setdefault(zone.id, []).append(leg)
    return legs


def _followed_by(leg: Leg, pause: Pause) -> Leg:
    """A track that is idle or renamed has not vanished, so no stranger nearby continues it."""
    return replace(
        leg,
        vanished=None if pause.idle or pause.successor else leg.vanished,
        held=(leg.next or pause.until) if pause.idle else None,
        ended=pause.ended,
        successor=pause.successor,
    )


def splice(
    stored: Sequence[Leg], folded: list[Leg], first: Micros, last: Micros, zone: Zone
) -> tuple[list[Leg], list[Leg]]:
    """The stored legs that a stretch from `first` to `last` replaces, and their replacements.

    All are of one track in one zone.
    """
    if zone.settings.line:
        # A crossing at the first sample was made by the step before the stretch.
        return [leg for leg in stored if first < leg.start <= last], folded
    replaced = [leg for leg in stored if leg.last >= first and leg.start <= last]
    if not folded:
        return replaced, []
    legs = folded.copy()
    for leg in stored:
        if _leads_into(leg, folded[0], first, zone.grace):
            legs[0] = begun_as(leg, legs[0])
            if leg.last < first:
                replaced.append(leg)
        # Where no sample follows, only signals say how the leg ends, and the fold had them all.
        is_followed = leg.last > last or leg.next is not None
        if is_followed and _carries_on(leg, folded[-1], last, zone.grace):
            legs[-1] = begun_as(legs[-1], leg)
    return replaced, legs


def begun_as(head: Leg, tail: Leg) -> Leg:
    """The leg that has the beginning of one and the end of the other."""
    return replace(tail, start=head.start, class_=head.class_, appeared=head.appeared)


def _leads_into(stored: Leg, folded: Leg, first: Micros, grace: Micros) -> bool:
    if stored.last < first:
        return stored.next is not None and folded.start - stored.next <= grace
    return stored.start < first or stored.start == folded.start == first


def _carries_on(stored: Leg, folded: Leg, last: Micros, grace: Micros) -> bool:
    if folded.next is None:
        return stored.start <= folded.last == last <= stored.last
    return last - folded.next < grace and stored.start <= folded.last and stored.last > last
