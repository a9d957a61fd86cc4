"""The embedded PostgreSQL server."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import psutil
import psycopg
from psycopg import pq

from tarry_cli.stack import unprivileged
from tarry_cli.stack.child import Child
from tarry_cli.stack.supervisor import Supervisor

# It only names the socket. URLs state it, so that a PGPORT in the environment cannot mislead them.
PORT = 5432

SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_permissions": "0700",
    "timezone": "UTC",
    "log_timezone": "UTC",
    # An error's details quote whole rows, which say who was where.
    "log_error_verbosity": "terse",
    "max_connections": 200,
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "128MB",
    # Keeps checkpoints apart under heavy ingestion.
    "max_wal_size": "4GB",
    # A commit that has to make a new WAL file takes 50 ms, so old ones are kept for reuse.
    "min_wal_size": "1GB",
    # A query over a long history locks every chunk that it reads.
    "max_locks_per_transaction": 256,
    # Compiling takes longer than Tarry's queries run.
    "jit": "off",
    # Not /dev/shm, which is tiny in a container and outside the private directory. Parallel
    # queries draw on the reserve first, so they seldom touch these files.
    "dynamic_shared_memory_type": "mmap",
    "min_dynamic_shared_memory": "64MB",
}

TIMESCALE_SETTINGS = {
    "shared_preload_libraries": "timescaledb",
    "timescaledb.telemetry_level": "off",
    # Its 16 background workers and their launcher, beside the 8 for parallel queries.
    "max_worker_processes": 27,
}


def url(sockets: Path, database: str = "tarry") -> str:
    return f"postgresql://tarry@:{PORT}/{database}?host={sockets}"


def is_embedded(database_url: str) -> bool:
    return database_url.startswith(url(Path("/")))


def cluster_in(data_dir: Path) -> Path:
    # Two levels, because under root the inner one belongs to a user that other programs share.
    return data_dir / "postgres" / "data"


def prepare(supervisor: Supervisor, programs: Path, sockets: Path) -> Child:
    """Make the cluster if there is none, and describe its server."""
    cluster = cluster_in(supervisor.directory)
    cluster.parent.mkdir(mode=0o700, exist_ok=True)
    cluster.parent.chmod(0o700)
    if not cluster.exists():
        _create_cluster(supervisor, programs, cluster)

    def clear_stale_locks() -> None:
        for lock_file in (cluster / "postmaster.pid", sockets / f".s.PGSQL.{PORT}.lock"):
            if not _is_held(lock_file):
                lock_file.unlink(missing_ok=True)

    settings = SETTINGS | {
        "unix_socket_directories": sockets,
        "cluster_name": supervisor.mark_of("postgres"),
    }
    if any(programs.glob("lib/**/timescaledb.*")):
        settings |= TIMESCALE_SETTINGS
    options = [f"--{name}={value}" for name, value in settings.items()]
    server: list[str | Path] = [programs / "bin" / "postgres", "-D", cluster, *options]
    return Child(
        "postgres",
        unprivileged.command(server, owning=cluster),
        _environment(),
        before_launch=clear_stale_locks,
        is_ready=lambda: pq.PGconn.ping(url(sockets, "postgres").encode()) == pq.Ping.OK,
        # Recovery from a crash may have gigabytes of log to replay.
        start_seconds=600,
        # A fast shutdown. SIGTERM would wait for every client to leave.
        stop_signal=signal.SIGINT,
        stop_seconds=60,
    )


def create_database(sockets: Path) -> None:
    with psycopg.connect(url(sockets, "postgres"), autocommit=True) as connection:
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = 'tarry'").fetchone():
            connection.execute("CREATE DATABASE tarry")


def _create_cluster(supervisor: Supervisor, programs: Path, cluster: Path) -> None:
    # The cluster appears in one rename, so a first start that is killed leaves only a draft.
    for abandoned in cluster.parent.glob("draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=cluster.parent))
    initdb: list[str | Path] = [
        programs / "bin" / "initdb",
        f"--pgdata={draft}",
        "--username=tarry",
        "--auth-local=trust",
        "--auth-host=reject",
        "--encoding=UTF8",
        # Text sorts the same on every machine, and after every upgrade of its C library.
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        "--no-instructions",
    ]
    supervisor.run(Child("initdb", unprivileged.command(initdb, owning=draft), _environment()))
    draft.rename(cluster)


def _environment() -> dict[str, str | None]:
    meant_for_another_server = [name for name in os.environ if name.startswith("PG")]
    return {**dict.fromkeys(meant_for_another_server), "LC_ALL": "C", "TZ": "UTC"}


def _is_held(lock_file: Path) -> bool:
    """PostgreSQL itself gives up at a file that is empty, or names a zombie or another program."""
    try:
        holder = psutil.Process(int(lock_file.read_text().partition("\n")[0]))
        return holder.name() == "postgres" and holder.status() != psutil.STATUS_ZOMBIE
    except (FileNotFoundError, ValueError, psutil.NoSuchProcess):
        return False
