"""Notices a database that has stopped answering, and frees whatever waits for it.

A frozen server closes no socket and enforces no timeout of its own, so its clients would wait for
ever. A time limit on statements cannot tell it from a long query, but a new connection can.
"""

import os
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psycopg
from sqlalchemy import Dialect, Engine, QueuePool, event

_LOOK_EVERY_S = 0.5


class Pulse:
    """Costs nothing while connections keep coming back to the pool."""

    def __init__(self, engine: Engine, parameters: Mapping[str, Any]) -> None:
        self._engine, self._parameters = engine, parameters
        self._lock = threading.Lock()
        # Duplicates, because libpq may close its own at any time, and the number be used again.
        self._sockets: dict[psycopg.Connection, socket.socket] = {}
        self._watching = self._moved = self._silent = False
        event.listen(engine, "do_connect", self._connect)
        event.listen(engine, "checkin", self._note_movement)
        event.listen(engine, "close", self._forget)

    def _connect(self, dialect: Dialect, _: object, args: Any, parameters: Any) -> object:
        if self._silent:
            raise psycopg.OperationalError("The server has stopped answering.")
        try:
            connection: Any = dialect.connect(*args, **parameters)
        except psycopg.errors.ConnectionTimeout:
            self._fall_silent()
            raise
        with self._lock:
            self._sockets[connection] = socket.socket(fileno=os.dup(connection.fileno()))
            self._start_watching()
        return connection

    def _note_movement(self, *_: object) -> None:
        self._moved = True

    def _forget(self, connection: psycopg.Connection, _: object) -> None:
        with self._lock, suppress(KeyError):
            self._sockets.pop(connection).close()

    def _fall_silent(self) -> None:
        with self._lock:
            self._silent = True
            self._start_watching()
            for each in self._sockets.values():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def _start_watching(self) -> None:
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, name="pulse", daemon=True).start()

    def _watch(self) -> None:
        while True:
            with self._lock:
                if not (self._sockets or self._silent):
                    self._watching = False
                    return
            waiting, self._moved = self._in_use(), False
            time.sleep(_LOOK_EVERY_S)
            if self._silent or (waiting and not self._moved):
                self._probe()

    def _in_use(self) -> bool:
        pool = self._engine.pool
        return isinstance(pool, QueuePool) and pool.checkedout() > 0

    def _probe(self) -> None:
        try:
            psycopg.connect(**self._parameters).close()
        except psycopg.errors.ConnectionTimeout:
            self._fall_silent()
            return
        except psycopg.Error:
            pass  # A refusal is an answer too, and as quick for a request as it was for the probe.
        self._silent = False
