"""The transaction in which anything about a site changes."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import Connection, Engine

from tarry.domain.alerts import Record
from tarry.domain.errors import NotFound
from tarry.domain.samples import Ints
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.stays import ZoneEvent
from tarry.domain.times import FOREVER, Micros, Span
from tarry.domain.visits import Visit
from tarry.projection import heartbeats, limits
from tarry.projection.ledger import Ledger
from tarry.projection.memory import Memory
from tarry.projection.movement import Movements
from tarry.projection.review import review, revise_zones
from tarry.store import activity, feed, jobs, scene_windows, sites, sources, states
from tarry.store.activity import QUARTER
from tarry.store.states import State


class Write:
    """Holds the site's lock. Its clocks are applied and its rules evaluated when it finishes."""

    def __init__(self, db: Connection, memory: Memory, now: Micros) -> None:
        self.db, self.memory, self.site, self.now = db, memory, memory.site, now
        self.ledger = Ledger(db, memory)
        self.movements = Movements(self.ledger, memory) if self.site.movement else None
        self.events: list[ZoneEvent] = []
        self.records: list[Record] = []
        self.rebuilding = False
        """Whether stored visits may come from other settings than today's."""
        self._changed: dict[int, Source] = {}
        self._reconfigured = False
        self.outdates_memory = False
        self._clocks_before: dict[int, Micros] = {}
        for source in memory.sources.values():
            self._clocks_before[source.id], source.clock = source.clock, source.clock_at(now)

    def source(self, name: str, live: bool) -> Source:
        """A source that is posting. It exists from its first use."""
        source = self.memory.sources.get(name)
        if source is None:
            limits.check_new_source(self.memory.sources)
            source = sources.create(self.db, self.site.id, name)
            self.memory.sources[name] = self.memory.sources_by_id[source.id] = source
        source.deleted = False
        if live:
            self.hear(source, "The source is back.")
        self._changed[source.id] = source
        return source

    def hear(self, source: Source, why: str) -> None:
        """Start the wait for its next heartbeat, and close its alert if it was silent."""
        self.records += heartbeats.hear(self.db, source, self.now, why)
        self._changed[source.id] = source

    @property
    def cameras(self) -> list[str]:
        """The sources that have posted positions."""
        return [name for name, source in self.memory.sources.items() if source.has_positions]

    def took(self, source: Source, times: Ints) -> None:
        """Note the times of events that a source has added to the log."""
        oldest, newest = int(times.min()), int(times.max())
        source.take(oldest, newest, self.now)
        self.memory.front = max(self.memory.front, newest)
        quarters = {oldest // QUARTER, newest // QUARTER}
        if max(quarters) - min(quarters) > 1:
            quarters = set(np.unique(times // QUARTER).tolist())
        if unnoted := quarters - self.memory.active_quarters:
            activity.note(self.db, self.site.id, unnoted)
            self.memory.active_quarters |= unnoted

    def kept_or_settled(self, old: Visit | None, visit: Visit) -> Visit:
        """What a clock that ran on has ended stays ended until its own events say otherwise."""
        if old and old.legs == visit.legs and not self.rebuilding:
            return old
        return self.ledger.settled(visit)

    def reconfigure(self, rebuild: bool = False, refit: bool = True) -> str | None:
        """Say that the configuration has changed. `site` still shows what it was.

        With `rebuild`, stored visits may no longer be right: return the job that sees to them.
        """
        self._reconfigured = self.outdates_memory = True
        job_id = None
        if rebuild and self.memory.front:
            job_id = jobs.request_rebuild(self.db, self.site.id)
        if refit and self.site.models:
            jobs.request_once(self.db, self.site.id, "refit")
        return job_id

    def forget(self) -> None:
        """Say that visits were changed past the ledger, so that no process trusts its memory."""
        self.ledger.reach, self.outdates_memory = -FOREVER, True
        self.memory.open.clear()

    def finish(self) -> None:
        if not self._reconfigured:
            revised = list(revise_zones(self.ledger, self.events, self._pass_time()))
            if self.movements:
                revisions, expecting = self.movements.settle()
                revised += revisions
                self._changed.update((source.id, source) for source in expecting)
            self.records += review(self.ledger, revised, self.now)
        self.memory.tidy()  # While the database is still busy with the log.
        clocks = sources.saving(self.site.id, self._changed.values())
        self.ledger.save(clocks, states.advancing(self.site.id, self.ledger.reach, self._wake_at()))
        self.ledger.await_log()
        if self._reconfigured:
            scene_windows.restart(self.db, self.site.id, self.memory.front)
            states.reconfigure(self.db, self.site.id)
        feed.publish(self.db, self.site.id, self.site.name, self.records)

    def _with_deadlines(self) -> list[Source]:
        return [
            source
            for source in self.memory.sources.values()
            if source.due is not None or source.settings.heartbeat or source.id in self._changed
        ]

    def _pass_time(self) -> dict[str, list[Span]]:
        """Apply each source's clock. Return, by rule, the times that can now be judged."""
        due = defaultdict(list)
        for source in self._with_deadlines():
            if (silent_from := source.silent_from) and silent_from < self.now:
                self.records += heartbeats.miss(self.db, self.site.id, source, self.now)
                self._changed[source.id] = source
            if source.due is not None and source.due < source.clock:
                self.ledger.pass_time(source)
                self._changed[source.id] = source
            if source.id not in self._changed:
                continue
            before = self._clocks_before.get(source.id)
            for detector in self.site.clock_watchers:
                if before and (span := detector.due(before, source, self.ledger)):
                    due[detector.name].append(span)
                if (wake := detector.wake(source, self.ledger)) is not None:
                    source.expect(wake - 1)
        return due

    def _wake_at(self) -> Micros | None:
        wake_at = FOREVER
        for source in self._with_deadlines():
            if source.due is not None and source.newest is not None:
                wake_at = min(wake_at, source.shows(source.due))
            wake_at = min(wake_at, source.silent_from or FOREVER)
        return None if wake_at == FOREVER else wake_at


@dataclass
class _Known:
    lock: threading.Lock = field(default_factory=threading.Lock)
    configuration: tuple[int, Site] | None = None
    memory: Memory | None = None


class Writer:
    """A process's way to its sites. Threads may share it."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._known: dict[str, _Known] = {}

    def site(self, db: Connection, name: str) -> Site:
        """The current configuration, for reading. It takes no lock."""
        state = states.read(db, name)
        return self._configuration(db, self._known.setdefault(name, _Known()), state, name)

    def current(self, name: str) -> Site:
        with self.engine.begin() as db:
            return self.site(db, name)

    @contextmanager
    def writing(
        self, name: str, db: Connection | None = None, now: Micros | None = None
    ) -> Iterator[Write]:
        """Commits when the block ends, unless it raises. `now` stands in for the server's clock."""
        known = self._known.setdefault(name, _Known())
        # Threads queue here, and not in the database, where each would hold a connection.
        with known.lock, self._transaction(db) as transaction:
            try:
                state = states.read(transaction, name, lock=True)
            except NotFound:
                self._known.pop(name, None)
                raise
            # Memory runs ahead of the commit, so it is given back only after one.
            memory, known.memory = known.memory, None
            site = self._configuration(transaction, known, state, name)
            memory = _up_to_date(transaction, memory, site, state)
            write = Write(transaction, memory, now or state.now)
            try:
                yield write
                write.finish()
            finally:
                # Also after a failure, or the rows could land in the connection's next transaction.
                write.ledger.await_sent()
            transaction.commit()
            memory.revision = state.revision + (not write.outdates_memory)
            known.memory = memory

    @contextmanager
    def _transaction(self, db: Connection | None) -> Iterator[Connection]:
        if db is None:
            with self.engine.begin() as own:
                yield own
        else:
            with db.begin():
                yield db

    def _configuration(self, db: Connection, known: _Known, state: State, name: str) -> Site:
        while True:
            revision, site = known.configuration or (None, None)
            if site and site.id != state.site_id:
                site = None
            if site and revision == state.config_revision:
                return site
            site = sites.load(db, state.site_id, site)
            # Without the lock, a change may have come between the statements that loaded it.
            before, state = state, states.read(db, name)
            if (before.site_id, before.config_revision) == (state.site_id, state.config_revision):
                known.configuration = (state.config_revision, site)


def _up_to_date(db: Connection, memory: Memory | None, site: Site, state: State) -> Memory:
    if memory and memory.site is site and memory.revision == state.revision:
        return memory
    missed = state.revision - memory.revision if memory else FOREVER
    reach = min(state.reach[:missed], default=FOREVER) if missed <= len(state.reach) else -FOREVER
    earlier = memory if missed >= 0 and reach > -FOREVER else None
    memory = Memory(site, sources.load(db, site.id), earlier)
    Ledger(db, memory).catch_up(reach)
    return memory
