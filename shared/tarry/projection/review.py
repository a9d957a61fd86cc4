"""Evaluates the rules on what a write has changed, and brings their episodes into line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from uuid import uuid4

from msgspec.structs import replace

from tarry.domain.alerts import Record
from tarry.domain.episodes import Episode, pair
from tarry.domain.rules.detector import BaseDetector, News, Revision
from tarry.domain.silences import Silence
from tarry.domain.stays import ZoneEvent
from tarry.domain.times import FOREVER, Micros, Span
from tarry.domain.visits import Change
from tarry.projection.alerting import Edit, announce
from tarry.projection.ledger import Ledger
from tarry.store import silences


class Revised(NamedTuple):
    detector: BaseDetector
    revision: Revision
    live: bool
    """Whether anything but history and rebuilds has led to it."""


def review(ledger: Ledger, revised: Iterable[Revised], now: Micros) -> list[Record]:
    editor = _Editor(ledger, now)
    edits: dict[int | None, list[Edit]] = defaultdict(list)
    for detector, revision, live in revised:
        edits[detector.zone.id if detector.zone else None] += editor.edits(detector, revision, live)
    records = [
        record
        for zone_id, each in edits.items()
        if each
        for record in announce(ledger, ledger.site.zones_by_id[zone_id] if zone_id else None, each)
    ]
    return sorted(records, key=lambda record: record.alert.finding.time)


def revise_zones(
    ledger: Ledger, events: Sequence[ZoneEvent], due: Mapping[str, list[Span]]
) -> Iterator[Revised]:
    site = ledger.site
    changes: dict[int, list[Change]] = defaultdict(list)
    for key, change in ledger.changes.items():
        if change.old or change.new:
            changes[key[0]].append(change)
    zone_events: dict[int, list[ZoneEvent]] = defaultdict(list)
    for event in events:
        zone_events[event.zone_id].append(event)

    detectors = {d.name: d for zone_id in {*changes, *zone_events} for d in site.watchers[zone_id]}
    if due:
        detectors |= {each.name: each for each in site.detectors if each.name in due}
    for name, detector in detectors.items():
        first, *others = detector.watched
        news = News(changes[first.id], zone_events[first.id], due.get(name, ()))
        for zone in others:
            news = News([*news[0], *changes[zone.id]], [*news[1], *zone_events[zone.id]], news.due)
        for revision in detector.review(news, ledger):
            yield Revised(detector, revision, news.is_live)


class _Editor:
    def __init__(self, ledger: Ledger, now: Micros) -> None:
        self._ledger, self._now = ledger, now
        self._silences: list[Silence] = []
        self._silences_since = FOREVER

    def edits(self, detector: BaseDetector, revision: Revision, live: bool) -> Iterator[Edit]:
        pairs, unmatched, new = pair(revision.stored, revision.found)
        for old in unmatched:
            absorbed = any(map(old.overlaps, revision.found))
            if not absorbed and self._stands(detector, old):
                continue
            moved = next((episode for episode in new if episode.shares_subject(old)), None)
            if moved and detector.moves_freely and not absorbed:
                new.remove(moved)
                pairs.append((old, moved))
            else:
                yield Edit(old, None)
        for old, found in pairs:
            if old.versions != detector.versions:
                # What was raised under other settings stays as it was raised.
                found = replace(old, start=found.start, end=found.end)
            elif old.time < self._ledger.site.cut:
                # The samples that dated it are gone.
                found = replace(found, time=old.time, value=old.value)
            silenced = old.silenced and (
                not revision.may_open(found) or self._is_silenced(detector, found)
            )
            found = replace(found, redacted=old.redacted)
            episode = replace(found, id=old.id, alert_id=old.alert_id, silenced=silenced)
            if episode != old:
                yield Edit(old, episode)
        for found in new:
            split_off = any(map(found.overlaps, revision.stored))
            if revision.may_open(found) or (split_off and live):
                silenced = self._is_silenced(detector, found)
                yield Edit(None, replace(found, id=str(uuid4()), alert_id="", silenced=silenced))

    def _stands(self, detector: BaseDetector, episode: Episode) -> bool:
        """Only events disprove an alert. A new shape, limit or model does not, nor an erasure."""
        then, now = episode.versions, detector.versions
        if episode.redacted or (then.zone, then.rule) != (now.zone, now.rule):
            return True
        return detector.still_holds(episode, self._ledger)

    def _is_silenced(self, detector: BaseDetector, episode: Episode) -> bool:
        if (earliest := min(episode.time, self._now)) < self._silences_since:
            self._silences = silences.ending_after(
                self._ledger.db, self._ledger.site.id, earliest - 1
            )
            self._silences_since = earliest
        zone = detector.zone.name if detector.zone else None
        return any(each.covers(episode, zone, self._now) for each in self._silences)
