"""Brings visits into line with stretches of samples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tarry.domain import joins
from tarry.domain.legs import Track, begun_as, fold, splice
from tarry.domain.samples import Stretches
from tarry.domain.signals import Signal
from tarry.domain.timeline import Timeline
from tarry.domain.times import FOREVER, MINUTE, Micros, Span, merge_spans
from tarry.domain.visits import Kind, Leg, Visit, VisitKey, assemble
from tarry.domain.zones import Zone
from tarry.projection.writer import Write
from tarry.store import signals, visits

_TRACK_SPARE = MINUTE
"""How late a sample can be and still find its track's visits in memory."""


@dataclass(slots=True)
class _Edit:
    """What changes among the visits of one zone and one source."""

    visits: dict[VisitKey, Visit] = field(default_factory=dict)
    removed: set[Leg] = field(default_factory=set)
    added: set[Leg] = field(default_factory=set)
    late: bool = False


def project(
    write: Write, stretches: Stretches, tracks: Sequence[Track], late: Sequence[bool], live: bool
) -> None:
    """Both sequences have an item a stretch. One is `late` unless it only carries a track on."""
    site, time = write.site, stretches.samples.time
    spans = list(zip(time[stretches.firsts].tolist(), time[stretches.lasts].tolist(), strict=True))
    folded = fold(stretches, tracks, site.plan, _signals(write, tracks, spans))
    for index, fresh_legs in folded.items():
        if not late[index]:
            for zone_id, (leg, *more) in list(fresh_legs.items()):
                if not more and _lengthen(write, tracks[index], zone_id, leg, live):
                    del fresh_legs[zone_id]
    # A stretch that is outside every area meets no stored leg, unless that is stale or a crossing.
    indexes = [index for index, fresh_legs in folded.items() if fresh_legs]
    if write.rebuilding or site.plan.lines:
        indexes += (index for index, is_late in enumerate(late) if is_late)
    indexes = sorted(set(indexes))
    stored = _stored_visits(write, [tracks[i] for i in indexes], [spans[i] for i in indexes])
    write.ledger.send_log()

    edits: dict[tuple[int, int], _Edit] = defaultdict(_Edit)
    current: dict[int, dict[int, list[Leg]]] = {}
    holders: dict[tuple[int, Leg], Visit] = {}
    for index in indexes:
        track, (first, last) = tracks[index], spans[index]
        if track.id not in current:
            current[track.id] = _legs_by_zone(track.id, stored.get(track.id, ()), holders)
        legs, fresh_legs = current[track.id], folded.get(index, {})
        for zone_id in legs.keys() | fresh_legs.keys() if late[index] else fresh_legs:
            before, zone = legs.get(zone_id, []), site.zones_by_id[zone_id]
            removed, added = splice(before, fresh_legs.get(zone_id, []), first, last, zone)
            if not removed and not added:
                continue
            legs[zone_id] = [leg for leg in before if leg not in removed] + added
            edit = edits[zone_id, track.source.id]
            edit.late |= late[index]
            for leg in removed:
                edit.late |= leg.held is not None  # The clock may have run past the new samples.
                if leg in edit.added:
                    edit.added.remove(leg)
                else:
                    edit.removed.add(leg)
                    holder = holders[zone_id, leg]
                    edit.visits[holder.key] = holder
            edit.added.update(added)
    for (zone_id, source_id), edit in edits.items():
        _reassemble(write, site.zones_by_id[zone_id], source_id, edit, live)


def _lengthen(write: Write, track: Track, zone_id: int, leg: Leg, live: bool) -> bool:
    """Most legs only take a visit on from where it was last seen, and need no joining afresh."""
    for old in write.memory.tracks_by_id[track.id].visits.values():
        final = old.legs[-1]
        if final.last == leg.start and old.zone_id == zone_id and final.track_id == track.id:
            break
    else:
        return False
    if track.source.signals or old.kind != "track":
        return False
    if write.site.settings.units == "m":
        recent, span = write.memory.zones.get(zone_id), (leg.start, leg.last + joins.JOIN_TIME)
        if recent is None or leg.start < recent.since:
            return False
        if _has_newcomer(recent.timeline, old.source_id, span, joins.BY_NEARNESS):
            return False
    legs = (*old.legs[:-1], begun_as(final, leg))
    visit = assemble(zone_id, old.source_id, "track", legs, old.class_)
    write.ledger.put(old, write.kept_or_settled(old, visit), live)
    return True


def _signals(
    write: Write, tracks: Sequence[Track], spans: Sequence[Span]
) -> dict[int, list[Signal]]:
    """By stretch: those that may speak of its samples."""
    asking = [index for index, track in enumerate(tracks) if track.source.signals]
    if not asking:
        return {}
    questions = [
        (tracks[i].id, spans[i][0], spans[i][1] + tracks[i].source.longest_pause) for i in asking
    ]
    return {asking[place]: sent for place, sent in signals.during(write.db, questions).items()}


def _stored_visits(
    write: Write, tracks: Sequence[Track], spans: Sequence[Span]
) -> dict[int, list[Visit]]:
    """By track: the visits that its stretches may alter or carry on."""
    remembered, grace = write.memory.tracks_by_id, write.site.plan.longest_grace
    found: dict[int, list[Visit]] = {}
    questions = []
    for track, (first, last) in zip(tracks, spans, strict=True):
        # A leg whose track left within `grace` of the stretch was last inside a timeout earlier.
        earliest = first - grace - track.source.track_timeout
        known = remembered.get(track.id)
        if known and earliest >= known.since:
            found.setdefault(track.id, []).extend(_near(known.visits.values(), first - grace, last))
        else:
            at_end = known is not None and last >= known.newest
            questions.append((track.id, earliest, FOREVER if at_end else last))
            if known and at_end:
                known.since = earliest
    if questions:
        write.ledger.save()
        asked = {question[0] for question in questions}
        for visit in visits.of_tracks(write.db, questions):
            for track_id in asked.intersection(leg.track_id for leg in visit.legs):
                found.setdefault(track_id, []).append(visit)
                if known := remembered.get(track_id):
                    known.visits[visit.key] = visit
    for track in tracks:
        if known := remembered.get(track.id):
            since = known.newest - grace - track.source.track_timeout - _TRACK_SPARE
            if since - _TRACK_SPARE > known.since or known.since == FOREVER:
                known.since = max(since, known.since)
                known.visits = {k: v for k, v in known.visits.items() if v.until >= known.since}
    return found


def _near(candidates: Iterable[Visit], first: Micros, last: Micros) -> list[Visit]:
    return [v for v in candidates if (v.legs[-1].next or v.until) >= first and v.start <= last]


def _legs_by_zone(
    track_id: int, stored: Iterable[Visit], holders: dict[tuple[int, Leg], Visit]
) -> dict[int, list[Leg]]:
    legs: dict[int, list[Leg]] = {}
    for visit in stored:
        for leg in visit.legs:
            if leg.track_id == track_id and (visit.zone_id, leg) not in holders:
                holders[visit.zone_id, leg] = visit
                legs.setdefault(visit.zone_id, []).append(leg)
    return legs


def _reassemble(write: Write, zone: Zone, source_id: int, edit: _Edit, live: bool) -> None:
    """Make visits of the edited legs, and of any others that now join them or part from them."""
    site, ledger = write.site, write.ledger
    kind: Kind = "crossing" if zone.settings.line else "track"
    source = write.memory.sources_by_id[source_id]
    renames = kind == "track" and "rename" in source.signals
    how = joins.Joining(site.settings.units == "m", source.track_timeout if renames else 0)
    joining = how.nearby or renames
    rejoin: list[Span] = []
    if joining:
        rejoin = joins.joints(edit.removed, edit.added, how)
        if renames and write.rebuilding:  # They may have been joined under another timeout.
            rejoin = merge_spans([*rejoin, *joins.joints((), edit.added, how)])
        edit.visits |= _neighbours(write, zone, source_id, rejoin, edit.added, how)
    legs = [leg for v in edit.visits.values() for leg in v.legs if leg not in edit.removed]
    legs += edit.added
    stored_chains = (visit.legs for visit in edit.visits.values())
    chains = joins.chain(stored_chains, legs, rejoin, how) if joining else [(leg,) for leg in legs]

    for chain in chains:
        class_ = site.class_of(chain[0].track, chain[0].class_)
        visit = assemble(zone.id, source_id, kind, chain, class_)
        old = edit.visits.pop(visit.key, None)
        rejoined = old is not None and _starts(old.legs) != _starts(chain)
        ledger.put(old, write.kept_or_settled(old, visit), live, edit.late or rejoined)
    for old in edit.visits.values():
        ledger.put(old, None, live)


def _starts(legs: Iterable[Leg]) -> list[Micros]:
    return [leg.start for leg in legs]


def _neighbours(
    write: Write,
    zone: Zone,
    source_id: int,
    rejoin: Sequence[Span],
    added: Iterable[Leg],
    how: joins.Joining,
) -> dict[VisitKey, Visit]:
    """The stored visits that have a say in joining the legs that appear at these times."""
    found: dict[VisitKey, Visit] = {}
    appearing = [leg.start for leg in added if how.may_continue(leg)]
    for nearby in merge_spans(rejoin, gap=10 * MINUTE):
        timeline = write.ledger.timeline(zone, (nearby[0] - how.reach, nearby[1]))
        for first, last in joins.within(rejoin, nearby):
            is_added = any(first <= start <= last for start in appearing)
            if is_added or _has_newcomer(timeline, source_id, (first, last), how):
                for visit in timeline.overlapping(first - how.reach, last):
                    if visit.source_id == source_id and visit.kind == "track":
                        found[visit.key] = visit
    return found


def _has_newcomer(timeline: Timeline, source_id: int, span: Span, how: joins.Joining) -> bool:
    """Whether a stored leg that could continue another starts in the span."""
    for visit in timeline.with_legs_starting(*span):
        if visit.source_id == source_id:
            for leg in visit.legs:
                if span[0] <= leg.start <= span[1] and how.may_continue(leg):
                    return True
    return False
