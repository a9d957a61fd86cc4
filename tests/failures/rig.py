"""Tarry on servers that the tests start themselves, and can kill and keep down."""

from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event

import psutil
import psycopg

from tarry_cli.stack import Child, Supervisor, postgres, programs, redis
from tarry_cli.stack.sockets import socket_directory
from tests.running import ADMIN_KEY, TARRY, Running, answers, eventually
from tests.stack.processes import child, survivors

WORKERS = ("worker-1", "worker-2")


class Rig(Running):
    def __init__(self, supervisor, sockets):
        urls = {"TARRY_DATABASE_URL": postgres.url(sockets), "TARRY_BROKER_URL": redis.url(sockets)}
        super().__init__(supervisor, supervisor.directory, postgres.url(sockets), urls)
        self._may_restart = Event()
        self._may_restart.set()
        prefix = programs.find_or_install()
        self._start(postgres.prepare(supervisor, prefix, sockets), redis.prepare(prefix, sockets))
        postgres.create_database(sockets)
        supervisor.run(Child("migrate", [*TARRY, "migrate"], urls | {"TARRY_ADMIN_KEY": ADMIN_KEY}))
        self._start(*(Child(name, [*TARRY, "worker", "--concurrency=1"], urls) for name in WORKERS))
        self.url = self.serve("all", "api")

    def _start(self, *children):
        def held_back(each):
            return replace(
                each, before_launch=lambda: self._may_restart.wait() and each.before_launch()
            )

        self.supervisor.start(*map(held_back, children))

    def process(self, name):
        return child(self.directory, name)

    def family(self, *names):
        """Parents come before their children, so that none is forked behind a signal's back."""
        for name in names:
            parent = self.process(name)
            yield parent
            with suppress(psutil.NoSuchProcess):
                yield from parent.children(recursive=True)

    @contextmanager
    def killed(self, *names):
        victims = list(self.family(*names))
        self._may_restart.clear()
        try:
            for victim in victims:
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
            eventually(lambda: not survivors(victims))
            yield
        finally:
            self._may_restart.set()
            eventually(lambda: answers(self.url))

    @contextmanager
    def frozen(self, *names):
        victims = []
        try:
            for victim in self.family(*names):
                with suppress(psutil.NoSuchProcess):
                    victim.suspend()
                    victims.append(victim)
            yield
        finally:
            for victim in victims:
                with suppress(psutil.NoSuchProcess):
                    victim.resume()
            eventually(lambda: answers(self.url))

    @contextmanager
    def holding(self, query, *values):
        """Keep the locks that the query takes. Yields a way to list whom they block."""
        with psycopg.connect(self.database_url) as db:
            db.execute(query, values or None)
            blocked = "SELECT pid FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
            yield lambda: self.sql(blocked, db.info.backend_pid)


@contextmanager
def run_rig(directory):
    with Supervisor(directory) as supervisor, socket_directory(supervisor.directory) as sockets:
        yield Rig(supervisor, sockets)
