"""A job in the hands of a worker."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import Connection, Row

from tarry.domain.sites import Site
from tarry.domain.times import FOREVER, Micros
from tarry.projection.writer import Write, Writer
from tarry.store import jobs, purging, states
from tarry.store.trails import Ids

_REPORT_EVERY_S = 0.2


class Abandoned(Exception):
    """The job was deleted while it ran."""


class Job:
    """All its work is done on the connection that holds its lock.

    So a worker that has lost the lock, and whose job another has taken up, can write nothing more.
    """

    def __init__(self, db: Connection, writer: Writer, row: Row[Any]) -> None:
        self.db, self._writer = db, writer
        self.id: str = row.id
        self.request: dict[str, Any] = row.request
        self._site_name: str = row.site
        self._reported_at = 0.0

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.db.begin():
            yield self.db

    def writing(self) -> AbstractContextManager[Write]:
        return self._writer.writing(self._site_name, self.db)

    def site(self) -> tuple[Site, int]:
        """Its configuration, and the time now."""
        with self.reading() as db:
            return self._writer.site(db, self._site_name), states.read(db, self._site_name).now

    def report(self, progress: float) -> None:
        if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            with self.db.begin():
                if not jobs.change(self.db, self.id, progress=round(progress, 3)):
                    raise Abandoned

    def carry_on(self) -> None:
        """Call it in each step that cannot be undone. A job that gets on is not given up on."""
        if not jobs.change(self.db, self.id, attempts=1):
            raise Abandoned

    def purge(self, site_id: int, log: purging.Log, ids: Ids, before: Micros = FOREVER) -> int:
        """Remove rows a step at a time, without the site's lock. Return how many."""
        removed = 0
        while True:
            with self.db.begin():
                rows, rest = purging.step(self.db, site_id, log, ids, before)
                self.carry_on()
            removed += rows
            if rest is None:
                return removed
            ids = rest

    def succeed(self, result: object) -> None:
        """Call it in the transaction that stores the job's work."""
        if not jobs.succeed(self.db, self.id, result):
            raise Abandoned
