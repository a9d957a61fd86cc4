"""A site's visits and episodes during one write.

Reads come from memory where it reaches far enough back, and otherwise from the database. Changes
show at once in both kinds of read, but are stored together, as late as possible.
"""

from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from sqlalchemy import Connection

from tarry.domain.episodes import Episode
from tarry.domain.incidents import reach
from tarry.domain.samples import Samples
from tarry.domain.sources import Source
from tarry.domain.timeline import Timeline
from tarry.domain.times import FOREVER, Micros, Span
from tarry.domain.visits import STAY_STEP, Change, Visit, VisitKey, ends_after, settle
from tarry.domain.zones import Zone
from tarry.projection.evidence import StoredEvidence
from tarry.projection.memory import Memory, Recent
from tarry.store import episodes, positions, visits
from tarry.store.database import Statement

_WORTH_A_THREAD = 500
_APPENDERS = ThreadPoolExecutor(8, "append")


class Ledger(StoredEvidence):
    def __init__(self, db: Connection, memory: Memory) -> None:
        super().__init__(db, memory.site, memory.sources_by_id)
        self.changes: dict[VisitKey, Change] = {}
        self.reach = FOREVER
        """Every visit that has changed lasted until this time or later, before and after."""
        self._memory, self._front = memory, memory.front
        self._unsaved: dict[VisitKey, Visit | None] = {}
        self._unsaved_episodes: list[tuple[int | None, Episode]] = []
        self._unsent: Samples | None = None
        self._appending: Future[None] | None = None

    def catch_up(self, reach: Micros) -> None:
        """Take in what other processes have done to the visits that last until `reach` or later."""
        zones = self._memory.zones
        if not zones or reach == FOREVER:
            return
        asked = [(zone_id, max(reach, recent.since), FOREVER) for zone_id, recent in zones.items()]
        found = defaultdict(list)
        for visit in visits.in_zones(self.db, asked):
            found[visit.zone_id].append(visit)
        for zone_id, recent in zones.items():
            before = {visit.key: visit for visit in recent.timeline.overlapping(reach, FOREVER)}
            for visit in found[zone_id]:
                if (old := before.pop(visit.key, None)) != visit:
                    recent.timeline.replace(old, visit)
            for old in before.values():
                recent.timeline.replace(old, None)

    def append(self, samples: Samples) -> None:
        """Add positions to the log, by the time that `await_log` returns."""
        self.await_log()
        self._unsent = samples

    def send_log(self) -> None:
        """Have the database work on many positions while this write goes on. Reads wait for it."""
        samples, self._unsent = self._unsent, None
        if samples:
            encoded = positions.encode(samples)
            if samples.size < _WORTH_A_THREAD:
                positions.append(self.db, encoded)
            else:
                self._appending = _APPENDERS.submit(positions.append, self.db, encoded)

    def await_log(self) -> None:
        self.send_log()
        self.await_sent()

    def await_sent(self) -> None:
        """The connection takes one statement at a time, but not in any promised order."""
        appending, self._appending = self._appending, None
        if appending:
            appending.result()

    def first_inside(self, visit: Visit, after: Micros) -> Micros:
        self.await_log()
        return super().first_inside(visit, after)

    def settled(self, visit: Visit) -> Visit:
        source = self._sources[visit.source_id]
        zone = self.site.zones_by_id[visit.zone_id]
        return settle(visit, zone, source.track_timeout, source.clock)

    def put(self, old: Visit | None, new: Visit | None, live: bool, late: bool = False) -> None:
        """Replace a visit by one with the same key. Unless `live`, that raises no alert."""
        visit = new or old
        assert visit is not None
        key, differs = visit.key, old != new
        fresh = live and differs and visit.legs[-1].live
        if earlier := self.changes.get(key):
            self.changes[key] = Change(
                earlier.old, new, fresh or earlier.fresh, late or earlier.late
            )
        elif differs or late:
            self.changes[key] = Change(old, new, fresh, late)
        if differs:
            self._unsaved[key] = new
            self.reach = min(self.reach, visit.until, old.until if old else FOREVER)
            self._remember(key, old, new)

    def _remember(self, key: VisitKey, old: Visit | None, new: Visit | None) -> None:
        memory, zone_id = self._memory, key[0]
        if recent := memory.zones.get(zone_id):
            if new and new.until >= recent.since:
                recent.timeline.replace(old, new)
            elif old:
                recent.timeline.replace(old, None)
        for _, timeline in self._loaded.get(zone_id, ()):
            timeline.replace(old, new)
        if old:
            for leg in old.legs:
                if known := memory.tracks_by_id.get(leg.track_id):
                    known.visits.pop(key, None)
            if old.open and old.source_id in memory.open:
                memory.open[old.source_id].pop(key, None)
        if new:
            for leg in new.legs:
                if known := memory.tracks_by_id.get(leg.track_id):
                    known.visits[key] = new
            if new.open:
                due = self._due(new)
                self._sources[new.source_id].expect(due)
                if new.source_id in memory.open:
                    memory.open[new.source_id][key] = (due, new)

    def _due(self, visit: Visit) -> Micros:
        """Until when, by its source's clock, an open visit can be left as it is."""
        zone = self.site.zones_by_id[visit.zone_id]
        due = ends_after(visit, zone, self._sources[visit.source_id].track_timeout)
        if not visit.runs_on:
            return due
        deadlines = (detector.deadline(visit) for detector in self.site.watchers[zone.id])
        next_step = visit.until - visit.until % STAY_STEP + STAY_STEP
        return min(due, next_step, *(each for each in deadlines if each and each >= visit.until))

    def pass_time(self, source: Source) -> None:
        """End the source's visits that its clock has run out on, and lengthen its stays."""
        if source.id not in self._memory.open:
            self.save()
            found = visits.still_open(self.db, source.id)
            self._memory.open[source.id] = {v.key: (self._due(v), v) for v in found}
        open_visits = self._memory.open[source.id]
        for visit in [visit for due, visit in open_visits.values() if due < source.clock]:
            self.put(visit, self.settled(visit), live=True)
        source.due = min((due for due, _ in open_visits.values()), default=None)

    def save(self, *also: Statement) -> None:
        if self._unsaved_episodes:
            also = (*also, episodes.saving(self.site.id, self._unsaved_episodes))
            self._unsaved_episodes = []
        if self._unsaved or also:
            kept = [visit for visit in self._unsaved.values() if visit]
            gone = [key for key, visit in self._unsaved.items() if not visit]
            visits.save(self.db, self.site.id, kept, gone, *also)
            self._unsaved.clear()

    def timeline(self, zone: Zone, span: Span) -> Timeline:
        recent = self._memory.zones.get(zone.id)
        if recent is None and span[0] >= (since := self._front - self._memory.keep[zone.id]):
            recent = Recent(since, Timeline(self._fetch(zone, (since, FOREVER))))
            self._memory.zones[zone.id] = recent
            recent.tidy(self._front, self._memory.keep[zone.id])
        return (
            recent.timeline if recent and span[0] >= recent.since else super().timeline(zone, span)
        )

    def _fetch(self, zone: Zone, span: Span) -> list[Visit]:
        self.save()
        return super()._fetch(zone, span)

    def first_visit(self, zone: Zone, track_id: int) -> Visit | None:
        self.save()
        return super().first_visit(zone, track_id)

    def zone_episodes(self, zone: Zone, span: Span) -> list[Episode]:
        memory = self._memory
        if memory.episodes_since == FOREVER:
            self.save()
            memory.episodes_since, memory.episodes = self._front - memory.longest_keep, {}
            recent = (memory.episodes_since, FOREVER)
            for zone_id, episode in episodes.in_zones(self.db, self.site.zones_by_id, recent):
                memory.episodes.setdefault(zone_id, {})[episode.id] = episode
        if span[0] < memory.episodes_since:
            self.save()
            return super().zone_episodes(zone, span)
        if zone.id not in memory.episodes:
            return []
        return [
            episode
            for episode in memory.episodes[zone.id].values()
            if episode.end > span[0] and reach(episode)[0] <= span[1]
        ]

    def put_episodes(
        self, zone: Zone | None, kept: Collection[Episode], gone: Collection[str]
    ) -> None:
        """Once a write for each zone, after its rules have been reviewed."""
        if gone:
            episodes.remove(self.db, gone)
        self._unsaved_episodes += ((zone.id if zone else None, episode) for episode in kept)
        if zone:
            remembered = self._memory.episodes.setdefault(zone.id, {})
            remembered.update((episode.id, episode) for episode in kept)
            for episode_id in gone:
                remembered.pop(episode_id, None)
