"""Answers the rules' questions from the database."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from tarry.domain.episodes import Episode
from tarry.domain.samples import Flags, Samples
from tarry.domain.signals import pauses
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.stays import ZoneEvent
from tarry.domain.timeline import Timeline
from tarry.domain.times import Micros, Span
from tarry.domain.visits import Leg, Visit
from tarry.domain.zones import Zone
from tarry.store import episodes, events, positions, signals, visits


class StoredEvidence:
    def __init__(self, db: Connection, site: Site, sources: Mapping[int, Source]) -> None:
        self.db, self.site, self._sources = db, site, sources
        self._loaded: dict[int, list[tuple[Span, Timeline]]] = {}

    def timeline(self, zone: Zone, span: Span) -> Timeline:
        loaded = self._loaded.setdefault(zone.id, [])
        for (first, last), timeline in loaded:
            if first <= span[0] and span[1] <= last:
                return timeline
        timeline = Timeline(self._fetch(zone, span))
        loaded.append((span, timeline))
        return timeline

    def _fetch(self, zone: Zone, span: Span) -> list[Visit]:
        return visits.in_zones(self.db, [(zone.id, *span)])

    def events(self, zone: Zone, span: Span) -> list[ZoneEvent]:
        return events.in_zone(self.db, zone.id, span)

    def episodes(self, zone: Zone, rule: str, span: Span) -> list[Episode]:
        return [
            episode
            for episode in self.zone_episodes(zone, span)
            if episode.rule == rule and episode.start <= span[1]
        ]

    def zone_episodes(self, zone: Zone, span: Span) -> list[Episode]:
        """Those of any rule whose reach overlaps the span."""
        return [episode for _, episode in episodes.in_zones(self.db, [zone.id], span)]

    def first_inside(self, visit: Visit, after: Micros) -> Micros:
        leg = next((leg for leg in visit.legs if leg.present_until > after), None)
        if leg is None or leg.start > after:
            return leg.start if leg else visit.until
        zone, source = self.site.zones_by_id[visit.zone_id], self.source(visit.source_id)
        if leg.last <= after or (
            "idle" in source.signals and self._idles(leg, after, zone, source)
        ):
            return after + 1
        longest_gap = source.track_timeout + zone.grace
        samples = positions.between(
            self.db, leg.track_id, after, min(leg.last, after + longest_gap)
        )
        # There may be none while a rebuild has yet to reach a visit of the zone's old shape.
        return int(samples.time[self._inside(samples, zone)].min(initial=leg.last))

    def _inside(self, samples: Samples, zone: Zone) -> Flags:
        plan = self.site.plan
        area, row = plan.inside(samples)
        here = [index for index, each in enumerate(plan.areas) if each is zone]
        return np.isin(np.arange(samples.size), row[np.isin(area, here)])

    def _idles(self, leg: Leg, time: Micros, zone: Zone, source: Source) -> bool:
        """Whether the track stood idle in the zone at a time between two of the leg's samples."""
        near = positions.Around(leg.track_id, time, time, source.longest_pause)
        samples, _ = positions.around(self.db, [near], grace=0)
        if not samples.size:
            return False
        samples = samples.take(np.argsort(samples.time))
        sent = signals.during(
            self.db, [(leg.track_id, int(samples.time[0]), time + source.longest_pause)]
        )
        row = int(samples.time.searchsorted(time, "right")) - 1
        pause = pauses(samples.time, sent.get(0, ()), source).get(row)
        return bool(pause and pause.idle and self._inside(samples, zone)[row])

    def first_visit(self, zone: Zone, track_id: int) -> Visit | None:
        return visits.first_of(self.db, zone.id, track_id)

    def source(self, source_id: int) -> Source:
        return self._sources[source_id]
