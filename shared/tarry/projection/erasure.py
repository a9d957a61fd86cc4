"""Erases one track or badge, a step at a time, between other writes.

Each step looks afresh for whatever is left, and the one that finds little enough removes that and
the id itself. So nothing slips through by arriving meanwhile, or because a worker died.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace
from sqlalchemy import Connection

from tarry.domain.alerts import Action, Alert, Record
from tarry.domain.episodes import Episode
from tarry.domain.incidents import reach
from tarry.domain.redaction import redact_alert, redact_episode, with_notice
from tarry.domain.sites import Site
from tarry.domain.times import DAY
from tarry.domain.visits import Visit, assemble
from tarry.projection.writer import Write
from tarry.store import alerts, episodes, erasures, feed, purging, sources, tracks, visits

ALERTS_A_STEP = 100
VISITS_A_STEP = 1000


class Erasure:
    def __init__(self, db: Connection, site: Site, number: int, actor: str) -> None:
        self.number, self.ids, self._actor = number, (number, number + 1), actor
        self.name = tracks.names(db, [number])[number]
        self.scope = tracks.scope_of(number)
        self.is_badge = self.scope == tracks.badges(site.id)
        self.removed: Counter[str] = Counter()
        self._namesakes = erasures.namesakes(db, site.id, self.name)
        if self.is_badge:
            self._sources = erasures.swiped_at(db, number, erasures.zone_ids(db, site.id))
        else:
            known = sources.load(db, site.id).values()
            self._sources = [source.name for source in known if source.id == self.scope]
        self._waiting: list[str] = []
        self._of_others: set[str] = set()
        self._roster_version = 0

    @property
    def _owns_name(self) -> bool:
        """Rosters and silences give no source. Of several with one id, they mean the badge."""
        return self.is_badge or len(self._namesakes) == 1

    def may_be_in(self, source: str | None, named: Collection[str]) -> bool:
        """Whether a finding that names its id can mean this track. In doubt, it does."""
        return len(self._namesakes) == 1 or source in self._sources or len(named) > 1

    def redact_rosters(self, db: Connection, site: Site) -> None:
        """Those in the log of changes. It needs no lock, and skips the versions it has done."""
        if self._owns_name:
            after = self._roster_version
            self._roster_version = erasures.redact_rosters(db, site.name, self.name, after)

    def step(self, write: Write) -> bool:
        """Whether that was the last. Alerts go first, as its visits tell which of them are its."""
        db, site = write.db, write.site
        write.reconfigure(refit=False)
        write.forget()
        self._namesakes = erasures.namesakes(db, site.id, self.name)
        if self._redact_alerts(write) or self._leave_visits(write):
            return False
        for log in ("visits", "zone_events", "signals", "positions"):
            zones = erasures.zone_ids(db, site.id) if log == "zone_events" else None
            purged = purging.step(db, site.id, log, self.ids, zones=zones)
            self.removed[log] += purged.rows
            if purged.rest:
                return False
        if self._owns_name:
            for alert in alerts.get(db, erasures.redact_silences(db, site.id, self.name)).values():
                self._redact(write, alert, feed.of_alert(db, alert.id))
            self.redact_rosters(db, site)
            if self.name in site.roster:
                erasures.leave_roster(db, site.id, self.name)
        erasures.forget_track(db, self.number)
        return True

    def _redact_alerts(self, write: Write) -> bool:
        """Whether there may be more."""
        db, is_fresh = write.db, not self._waiting
        if is_fresh:
            self._waiting = [*erasures.alerts_naming(db, write.site, self.name) - self._of_others]
        some, self._waiting = self._waiting[:ALERTS_A_STEP], self._waiting[ALERTS_A_STEP:]
        for alert in alerts.get(db, some).values():
            behind = [e for e in episodes.of_alert(db, alert.id) if self.name in e.tracks]
            told = feed.of_alert(db, alert.id)
            if self._is_its(write, alert, behind, told):
                episodes.rewrite(db, [redact_episode(self.name, self.number, e) for e in behind])
                self._redact(write, alert, told)
            else:
                self._of_others.add(alert.id)
        return bool(self._waiting) or not is_fresh

    def _is_its(
        self, write: Write, alert: Alert, behind: Sequence[Episode], told: dict[int, Record]
    ) -> bool:
        """An alert names ids without their sources, and every camera has a track 7."""
        if behind:
            return any(self._is_behind(write, alert, episode) for episode in behind)
        findings = [alert.finding, *(record.alert.finding for record in told.values())]
        naming = (each for each in findings if self.name in (each.track, *each.tracks))
        return any(self.may_be_in(each.source, each.tracks) for each in naming)

    def _is_behind(self, write: Write, alert: Alert, episode: Episode) -> bool:
        if episode.subject:
            return self.number in episode.subject
        zone = write.site.zones.get(alert.finding.zone or "")
        if zone and len(self._namesakes) > 1:
            there = erasures.visitors(write.db, zone.id, self._namesakes, reach(episode))
            if there:
                return self.number in there
        return self.may_be_in(episode.source, episode.tracks)

    def _redact(self, write: Write, alert: Alert, told: dict[int, Record]) -> None:
        feed.rewrite(
            write.db,
            {id_: replace(r, alert=redact_alert(self.name, r.alert)) for id_, r in told.items()},
        )
        alert = with_notice(redact_alert(self.name, alert))
        self.removed["alerts"] += 1
        if told:
            action: Action = "withdrawn" if alert.status == "withdrawn" else "updated"
            write.records.append(Record(action, alert, self._actor))
        else:
            alerts.save(write.db, write.site.id, [alert])

    def _leave_visits(self, write: Write) -> bool:
        """Take it out of the visits that hold other tracks too. Whether there may be more."""
        db = write.db
        shared = erasures.shared_visits(db, self.number, VISITS_A_STEP)
        renames = erasures.end_renames(db, self.number, self.name)
        asked = [*shared, *((id_, time - DAY, time) for id_, time in renames)]
        found = {
            visit.key: visit
            for visit in (visits.of_tracks(db, asked) if asked else ())
            if any(leg.track_id == self.number or leg.successor == self.name for leg in visit.legs)
        }
        if found:
            left = [rest for visit in found.values() for rest in self._without(write, visit)]
            visits.save(db, write.site.id, left, found.keys())
            self.removed["visits"] += len(shared)
        return len(shared) == VISITS_A_STEP

    def _without(self, write: Write, visit: Visit) -> Iterator[Visit]:
        """What the other tracks made of it, before and after this one."""
        for is_erased, run in groupby(visit.legs, lambda leg: leg.track_id == self.number):
            if not is_erased:
                legs = tuple(
                    replace(g, successor=None) if g.successor == self.name else g for g in run
                )
                class_ = write.site.class_of(legs[0].track, legs[0].class_)
                rest = assemble(visit.zone_id, visit.source_id, visit.kind, legs, class_)
                yield write.ledger.settled(rest)
