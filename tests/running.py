"""Tarry's own processes on servers that the tests choose."""

import socket
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
from psycopg.conninfo import make_conninfo

from chaos.ports import free_port
from tarry_cli.stack import Child, Supervisor

ADMIN_KEY = "key-of-the-tests"
TARRY = [sys.executable, "-m", "tarry_cli"]


def eventually(look, seconds=60):
    """The first true answer. The time is only there to end a test that would never pass."""
    deadline = time.monotonic() + seconds
    while not (answer := look()):
        assert time.monotonic() < deadline, f"still {answer!r}"
        time.sleep(0.03)
    return answer


@contextmanager
def scratch_database(server_url):
    name = f"tarry_test_{uuid4().hex[:12]}"

    def execute(sql):
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(sql)

    execute(f"CREATE DATABASE {name}")
    try:
        yield make_conninfo(server_url, dbname=name)
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


def answers(url):
    try:
        return httpx.get(f"{url}/readyz", trust_env=False).is_success
    except httpx.TransportError:
        return False


@dataclass
class Running:
    supervisor: Supervisor
    directory: Path
    database_url: str
    environment: dict
    url: str = ""
    hook_socket: socket.socket | None = None
    """The only place that webhooks may go to, below `/hooks`. A test may serve on it."""

    def serve(self, service, name=None):
        """Start a service on a port of its own, and return its URL."""
        port = free_port()
        url, command = f"http://127.0.0.1:{port}", [*TARRY, "serve", service, "--port", str(port)]
        child = Child(name or service, command, self.environment, is_ready=lambda: answers(url))
        self.supervisor.start(child)
        return url

    def sql(self, query, *values):
        with psycopg.connect(self.database_url, autocommit=True) as db:
            cursor = db.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None


@contextmanager
def run_tarry(directory, database_url, broker_url):
    environment = {"TARRY_DATABASE_URL": database_url, "TARRY_BROKER_URL": broker_url}
    with Supervisor(directory) as supervisor, socket.create_server(("127.0.0.1", 0)) as hooks:
        environment["TARRY_WEBHOOK_TARGETS"] = f"http://127.0.0.1:{hooks.getsockname()[1]}/hooks"
        with_key = environment | {"TARRY_ADMIN_KEY": ADMIN_KEY}
        supervisor.run(Child("migrate", [*TARRY, "migrate"], with_key))
        supervisor.start(Child("worker", [*TARRY, "worker"], environment))
        running = Running(supervisor, directory, database_url, environment, hook_socket=hooks)
        running.url = running.serve("all", "api")
        yield running
