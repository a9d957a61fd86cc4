"""Answers the rules' questions from the database."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from tarry.domain.episodes import Episode
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.stays import ZoneEvent
from tarry.domain.timeline import Timeline
from tarry.domain.times import Micros, Span
from tarry.domain.visits import Visit
from tarry.domain.zones import Zone
from tarry.store import episodes, events, positions, visits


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
        leg = next((leg for leg in visit.legs if leg.last > after), None)
        if leg is None or leg.start > after:
            return leg.start if leg else visit.until
        zone, plan = self.site.zones_by_id[visit.zone_id], self.site.plan
        longest_gap = self.source(visit.source_id).track_timeout + zone.grace
        samples = positions.between(
            self.db, leg.track_id, after, min(leg.last, after + longest_gap)
        )
        area, row = plan.inside(samples)
        here = [index for index, each in enumerate(plan.areas) if each is zone]
        # There may be none while a rebuild has yet to reach a visit of the zone's old shape.
        return int(samples.time[row[np.isin(area, here)]].min(initial=leg.last))

    def first_visit(self, zone: Zone, track_id: int) -> Visit | None:
        return visits.first_of(self.db, zone.id, track_id)

    def source(self, source_id: int) -> Source:
        return self._sources[source_id]
