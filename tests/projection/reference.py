"""Visits, metrics and alerts worked out the slow and obvious way, from all events at once.

It shares no code with the product. Times are seconds, and zones are intervals of x.
"""

from collections import defaultdict
from itertools import groupby
from math import inf
from typing import NamedTuple


class Visit(NamedTuple):
    zone: str
    start: float
    end: float
    tracks: tuple
    timed: bool = True
    seen: tuple = ()
    idle: tuple = ()


def visits_from_positions(rows, zone, low, high, grace, timeout, idle_timeout):
    """`rows` are (source, track, time, x). A signal has (kind, successor) in the place of x."""
    tracks, signals = defaultdict(list), defaultdict(list)
    for source, track, time, x in set(rows):
        (signals if isinstance(x, tuple) else tracks)[source, track].append((time, x))
    parts = []
    for (source, track), path in tracks.items():
        path.sort()
        pauses = list(_pauses(path, signals[source, track], timeout, idle_timeout))
        inside = [index for index, (_, x) in enumerate(path) if low <= x <= high]
        part = []
        for index, following in zip(inside, [*inside[1:], None], strict=False):
            part.append(index)
            time = path[index][0]
            after = path[index + 1][0] if index + 1 < len(path) else None
            seen_again, held, successor = pauses[index]
            if seen_again and following is not None and path[following][0] - after <= grace:
                continue
            is_new = part[0] == 0 or not pauses[part[0] - 1][0]
            parts.append(
                {
                    "source": source,
                    "track": track,
                    "seen": [path[each][0] for each in part],
                    "idle": [(path[i][0], pauses[i][1]) for i in part if pauses[i][1] is not None],
                    "end": held or (after if seen_again and after - time <= 5 else time),
                    "successor": successor,
                    "appeared": path[part[0]][1] if is_new else None,
                    "vanished": None
                    if seen_again or successor or held is not None
                    else path[index][1],
                }
            )
            part = []
    return _joined(zone, sorted(parts, key=lambda part: (part["seen"][0], part["track"])), timeout)


def _pauses(path, signals, timeout, idle_timeout):
    """After each sample: whether the next follows it, until when it idles, and its new id."""
    order = ["idle", "rename", "end"]
    signals = sorted(signals, key=lambda each: (each[0], order.index(each[1][0]), each[1][1]))
    for (time, _), (after, _) in zip(path, [*path[1:], (inf, None)], strict=True):
        limit, idle = time + timeout, False
        for sent, (kind, successor) in signals:
            if time <= sent < after and sent <= limit:
                if kind != "idle":
                    yield False, sent if idle else None, successor
                    break
                limit, idle = time + idle_timeout, True
        else:
            yield after <= limit, min(after, limit) if idle else None, None


def _joined(zone, parts, timeout):
    def heir(a):
        later = (
            b
            for b in parts
            if b["track"] == a["successor"]
            and a["seen"][0] < b["seen"][0]
            and 0 <= b["seen"][0] - a["end"] <= timeout
        )
        return next(later, None)

    def could_follow(a, b):
        return (
            None not in (a["vanished"], b["appeared"])
            and a["source"] == b["source"]
            and a["track"] != b["track"]
            and 0 < b["seen"][0] - a["seen"][-1] <= 3
            and abs(a["vanished"] - b["appeared"]) <= 1
        )

    chains = []
    for part in parts:
        before = [other for other in parts if could_follow(other, part)]
        if renamed := [other for other in parts if other["successor"] and heir(other) is part]:
            before = [max(renamed, key=lambda other: (other["end"], other["track"]))]
        if renamed or (
            len(before) == 1 and next(p for p in parts if could_follow(before[0], p)) is part
        ):
            next(chain for chain in chains if chain[-1] is before[0]).append(part)
        else:
            chains.append([part])
    return [
        Visit(
            zone,
            chain[0]["seen"][0],
            chain[-1]["end"],
            tuple(part["track"] for part in chain),
            seen=tuple(time for part in chain for time in part["seen"]),
            idle=tuple(span for part in chain for span in part["idle"]),
        )
        for chain in chains
    ]


def visits_from_events(events, zone, max_stay):
    """`events` are (track, time, type)."""
    visits = []
    for track, own in groupby(sorted(set(events)), key=lambda event: event[0]):
        entered = None
        for time, together in groupby(own, key=lambda event: event[1]):
            types = [event[2] for event in together]
            if entered is not None and time > entered + max_stay:
                visits.append(Visit(zone, entered, entered + max_stay, (track,), timed=False))
                entered = None
            for type_ in ("enter", "exit") if entered is None else ("exit", "enter"):
                if type_ in types:
                    if entered is not None:
                        visits.append(Visit(zone, entered, time, (track,), timed=type_ == "exit"))
                    entered = time if type_ == "enter" else None
            if "touch" in types:
                visits.append(Visit(zone, time, time, (track,)))
        if entered is not None:
            visits.append(Visit(zone, entered, entered + max_stay, (track,), timed=False))
    return visits


def metric(name, visits, start, end):
    started = [visit for visit in visits if start <= visit.start < end]
    lengths = [visit.end - visit.start for visit in started if visit.timed]
    if name == "visits":
        return len(started)
    if name == "max_duration":
        return max(lengths, default=0)
    if name == "mean_duration":
        return sum(lengths) / len(lengths) if lengths else 0
    halves = [start + half / 2 for half in range(2 * (end - start))]
    busy = [t for t in halves if any(v.timed and v.start <= t < v.end for v in visits)]
    return len(busy) / len(halves)


def long_stays(visits, limit):
    """When each visit that is too long became so, and whose it is."""

    def moment(visit, due):
        if not visit.seen:
            return due
        if any(start <= due < end for start, end in visit.idle):
            return round(due + 1e-6, 6)
        return next((time for time in visit.seen if time > due), visit.end)

    return [
        (moment(visit, visit.start + limit), visit.tracks[0])
        for visit in visits
        if visit.end - visit.start > limit
    ]


def runs_above(values, limit):
    return sum(above for above, _ in groupby(value > limit for value in values))
