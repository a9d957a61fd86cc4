"""Tarry as a large site would run it, a process to each service, on throwaway servers."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil
import psycopg

from chaos.ports import free_port
from tarry_cli.stack import Child, Servers
from tarry_cli.stack.stack import TARRY

INGESTION = ("ingestion-1", "ingestion-2")
SERVICES = (*INGESTION, "alerting", "metrics", "admin", "training")
WORKERS = ("worker-1", "worker-2")


class Cluster(Servers):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory, throwaway=True)
        self.key = secrets.token_urlsafe(32)
        self.urls: dict[str, str] = {}

    def _start(self) -> None:
        super()._start()
        urls = {"TARRY_DATABASE_URL": self.database_url, "TARRY_BROKER_URL": self.broker_url}
        migrate = Child("migrate", [*TARRY, "migrate"], urls | {"TARRY_ADMIN_KEY": self.key})
        self.supervisor.run(migrate)
        children = [Child(name, [*TARRY, "worker", "--concurrency=1"], urls) for name in WORKERS]
        for name in SERVICES:
            port = free_port()
            self.urls[name] = f"http://127.0.0.1:{port}"
            command = [*TARRY, "serve", name.partition("-")[0], f"--port={port}"]
            children.append(Child(name, command, urls, is_ready=partial(self.answers, name)))
        self.supervisor.start(*children)

    def answers(self, service: str) -> bool:
        try:
            url = f"{self.urls[service]}/healthz"
            return httpx.get(url, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def process(self, name: str) -> psutil.Process:
        """Raises while it is being restarted, and so never gives a pid that is a stranger's now."""
        process = psutil.Process(int((self.data_dir / "run" / f"{name}.pid").read_text()))
        if process.ppid() != psutil.Process().pid or process.status() == psutil.STATUS_ZOMBIE:
            raise psutil.NoSuchProcess(process.pid)
        return process

    def sql(self, query: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url) as db:
            return db.execute(query).fetchall()

    def database(self) -> str:
        [(postgres,)] = self.sql("SHOW server_version")
        timescale = self.sql("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'")
        extension = f"with TimescaleDB {timescale[0][0]}" if timescale else "without TimescaleDB"
        return f"PostgreSQL {postgres} {extension}"
