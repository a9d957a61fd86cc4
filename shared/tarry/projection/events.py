"""Takes zone events into the log and projects them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tarry.domain.errors import Invalid
from tarry.domain.rejections import Rejection
from tarry.domain.sources import MAX_AHEAD
from tarry.domain.stays import NO_TRACK, Stay, ZoneEvent, fold_stays
from tarry.domain.times import Micros
from tarry.domain.visits import Kind, Leg, Visit, assemble
from tarry.projection import groups
from tarry.projection.receipts import Delivery, Receipt, too_far_ahead
from tarry.projection.writer import Write
from tarry.store import events, tracks, visits
from tarry.store.events import Badge

_CONFLICT = "conflict: this event is stored with another class"
_COLUMNS = ("row", "track", "time", "class", "zone", "type")


def take_events(write: Write, deliveries: Sequence[Delivery], history: bool) -> list[Receipt]:
    """A receipt for each delivery, as if they had come one after another."""
    receipts = [Receipt() for _ in deliveries]
    arrived = _check(write, deliveries, receipts, history)
    if not arrived:
        return receipts
    offered = [event for event, _, _ in arrived]
    badges = _badges(offered, groups.left_behind(write.db, write.site, offered))
    horizons = events.horizons(write.db, badges)
    known = {event.key: event for event in events.of_badges(write.db, badges, horizons)}

    accepted, times = [], defaultdict(list)
    for event, row, receipt in arrived:
        original = known.setdefault(event.key, event)
        if original is event:
            accepted.append(event)
            receipt.accepted += 1
            times[event.source_id].append(event.time)
        elif original.class_ == event.class_:
            receipt.duplicates += 1
        else:
            receipt.rejected.append(Rejection(row, _CONFLICT))
    for source_id, each in times.items():
        write.took(write.memory.sources_by_id[source_id], np.array(each))
    if accepted:
        events.append(write.db, accepted)
        write.events += accepted
        project_events(write, badges, horizons, known.values(), live=not history)
    return receipts


def _check(
    write: Write, deliveries: Sequence[Delivery], receipts: Sequence[Receipt], history: bool
) -> list[tuple[ZoneEvent, int, Receipt]]:
    """Each usable event, with its row and the receipt that will tell of it."""
    site, usable = write.site, []
    for delivery, receipt in zip(deliveries, receipts, strict=True):
        source = write.source(delivery.source, live=not history)
        rows = delivery.rows
        readers = rows["reader"].to_list() if "reader" in rows.columns else [None] * rows.height
        columns = (rows[name].to_list() for name in _COLUMNS)
        for reader, row, track, time, class_, place, reported in zip(
            readers, *columns, strict=True
        ):
            try:
                zone, type_ = site.locate(reader, place, reported)
            except Invalid as unknown:
                receipt.rejected.append(Rejection(row, str(unknown)))
                continue
            if not track and type_ != "touch":
                receipt.rejected.append(Rejection(row, f"track: {NO_TRACK}"))
            elif time > write.now + MAX_AHEAD:
                receipt.rejected.append(too_far_ahead(row, time))
            else:
                rest = (time, type_, source.id, class_, history)
                usable.append((zone.id, track, rest, row, receipt))
    if not usable:
        return []
    named = dict.fromkeys((tracks.badges(site.id), each[1]) for each in usable)
    ids = {name: id_ for name, id_, _ in tracks.number(write.db, named)}
    return [
        (ZoneEvent(zone_id, ids[track], track, *rest), row, receipt)
        for zone_id, track, rest, row, receipt in usable
    ]


def _badges(arrived: Iterable[ZoneEvent], others: Iterable[Badge]) -> list[Badge]:
    times = defaultdict(list, {badge[:2]: [badge.first, badge.last] for badge in others})
    for event in arrived:
        times[event.zone_id, event.track_id].append(event.time)
    return [Badge(*key, min(each), max(each)) for key, each in times.items()]


def project_events(
    write: Write,
    badges: Sequence[Badge],
    horizons: Sequence[Micros],
    known: Iterable[ZoneEvent],
    live: bool,
) -> None:
    """Derive afresh each badge's visits from its `first` event up to its horizon."""
    site, ledger = write.site, write.ledger
    by_badge = defaultdict(list)
    for event in sorted(known, key=lambda event: event.time):
        by_badge[event.zone_id, event.track_id].append(event)
    ledger.save()
    stored = defaultdict(list)
    reaches = [
        (badge.first - site.zones_by_id[badge.zone_id].max_stay, horizon - 1)
        for badge, horizon in zip(badges, horizons, strict=True)
    ]
    for visit in visits.of_badges(write.db, badges, reaches):
        stored[visit.key[:2]].append(visit)

    begun = [_under_way(stored[badge[:2]], badge.first) for badge in badges]
    starts = [visit.key[:3] for visit in begun if visit]
    starts += (e.key[:3] for own in by_badge.values() for e in own if e.type == "enter")
    departures = groups.departures(write.db, site, starts)

    for badge, horizon, under_way in zip(badges, horizons, begun, strict=True):
        zone, own = site.zones_by_id[badge.zone_id], by_badge[badge[:2]]
        replaced = {
            visit.key: visit
            for visit in stored[badge[:2]]
            if visit.start >= badge.first or visit is under_way
        }
        inside = Stay(under_way.source_id, under_way.legs[0]) if under_way else None
        passages = (event for event in own if event.type in ("enter", "exit"))
        stays = fold_stays(inside, passages, zone.max_stay, departures.get(badge[:2], ()))
        derived: list[tuple[Kind, int, Leg]] = [
            *(("stay", *stay) for stay in stays),
            *(("touch", event.source_id, event.leg()) for event in own if event.type == "touch"),
        ]
        for kind, source_id, leg in derived:
            if leg.start < horizon:
                visit = assemble(
                    zone.id, source_id, kind, (leg,), site.class_of(leg.track, leg.class_)
                )
                old = replaced.pop(visit.key, None)
                ledger.put(old, write.kept_or_settled(old, visit), live)
        for old in replaced.values():
            ledger.put(old, None, live)


def _under_way(stored: Iterable[Visit], time: Micros) -> Visit | None:
    last = max((v for v in stored if v.start < time), key=lambda v: v.start, default=None)
    return last if last and (last.open or last.until >= time) else None
