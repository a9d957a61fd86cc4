"""Tarry and its references, on one throwaway database."""

import os
import platform
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
import psycopg

from tarry_cli.client import Client
from tarry_cli.stack import Child, Stack


@dataclass(frozen=True)
class Bench:
    stack: Stack
    client: Client
    db: psycopg.Connection

    def conventional(self, workers: int) -> int:
        """Start the conventional server, and return its port."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = int(probe.getsockname()[1])

        def is_ready() -> bool:
            try:
                return httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).is_success
            except httpx.TransportError:
                return False

        options = [f"--port={port}", f"--workers={workers}", "--no-access-log"]
        command = [sys.executable, "-m", "uvicorn", "bench.conventional:app", *options]
        environment = {"TARRY_DATABASE_URL": self.stack.database_url}
        child = Child(f"conventional-{workers}", command, environment, is_ready=is_ready)
        self.stack.supervisor.start(child)
        return port

    def one(self, sql: str) -> Any:
        return self.db.execute(sql).fetchall()[0][0]

    def count(self, table: str) -> int:
        return int(self.one(f"SELECT count(*) FROM {table}"))

    def command(self, *arguments: str) -> None:
        ours = {"TARRY_URL": self.stack.url, "TARRY_ADMIN_KEY": self.stack.admin_key}
        command = [sys.executable, "-m", "tarry_cli", *arguments]
        subprocess.run(command, env=os.environ | ours, check=True, capture_output=True)

    def await_timeouts(self) -> None:
        """The tracks of a stream that has ended are lost over the next half minute."""
        while self.count("visits WHERE open"):
            time.sleep(1)

    def settle(self) -> None:
        """Let the background work that a burst leaves behind be done, for both sides alike."""
        while self.timescale and self.count("stale_hours"):
            time.sleep(1)
        self.db.execute("VACUUM ANALYZE")

    def api_peak_mb(self) -> float:
        """Since it was last asked for."""
        process = Path("/proc", (self.stack.data_dir / "run" / "api.pid").read_text().strip())
        status = (process / "status").read_text()
        (process / "clear_refs").write_text("5")
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    @property
    def timescale(self) -> str | None:
        """Its version."""
        sql = "SELECT max(extversion) FROM pg_extension WHERE extname = 'timescaledb'"
        version: str | None = self.one(sql)
        return version

    def describe(self) -> str:
        timescale = self.timescale
        return (
            f"{os.cpu_count()} {platform.machine()} cores, "
            f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}, "
            f"PostgreSQL {self.one('SHOW server_version')}"
            f"{f' with TimescaleDB {timescale}' if timescale else ''}, "
            f"synchronous_commit {self.one('SHOW synchronous_commit')}, "
            f"fsync {self.one('SHOW fsync')}"
        )


@contextmanager
def running() -> Iterator[Bench]:
    with (
        TemporaryDirectory(prefix="tarry-bench-") as directory,
        Stack(Path(directory), throwaway=True) as stack,
        Client(stack.url, stack.admin_key) as client,
        psycopg.connect(stack.database_url, autocommit=True) as db,
    ):
        yield Bench(stack, client, db)
