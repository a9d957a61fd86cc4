"""PostgreSQL and Redis: embedded ones, unless the environment names others."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from tarry_cli.stack import postgres, programs, redis
from tarry_cli.stack.sockets import socket_directory
from tarry_cli.stack.supervisor import Supervisor


class Servers:
    """Runs the servers for the length of a `with` block.

    A throwaway ignores the URLs and the key in the environment, so it cannot touch real data.
    Its directory is still the caller's to remove.
    """

    database_url: str
    broker_url: str

    def __init__(self, data_dir: Path, *, throwaway: bool = False) -> None:
        self.supervisor = Supervisor(data_dir)
        self.data_dir = self.supervisor.directory
        self._given = {} if throwaway else dict(os.environ)

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            # The sockets are set up only once the directory is ours, but outlast the servers.
            afterwards = exits.enter_context(ExitStack())
            exits.enter_context(self.supervisor)
            self._sockets = afterwards.enter_context(socket_directory(self.data_dir))
            self._start()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def wait(self) -> None:
        """Block until SIGINT, SIGTERM or SIGHUP."""
        self.supervisor.wait()

    def _start(self) -> None:
        sockets = self._sockets
        self.database_url = self._given.get("TARRY_DATABASE_URL") or postgres.url(sockets)
        self.broker_url = self._given.get("TARRY_BROKER_URL") or redis.url(sockets)
        # By comparison, because a shell that has sourced tarry.env hands our own URLs back to us.
        embeds_postgres = self.database_url == postgres.url(sockets)
        embeds_redis = self.broker_url == redis.url(sockets)
        if not (embeds_postgres or embeds_redis):
            return

        prefix = programs.find_or_install()
        children = []
        if embeds_postgres:
            children.append(postgres.prepare(self.supervisor, prefix, sockets))
        if embeds_redis:
            children.append(redis.prepare(prefix, sockets))
        self.supervisor.start(*children)
        if embeds_postgres:
            postgres.create_database(sockets)
