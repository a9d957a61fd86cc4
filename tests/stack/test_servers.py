import os
import stat
import subprocess
from pathlib import Path

import kombu
import psutil
import psycopg
import pytest

from tarry_cli.stack import Servers
from tests.stack.processes import (
    child,
    children,
    eventually,
    is_alive,
    kill_and_await_restart,
    python,
    running,
    survivors,
)

RUNS_SERVERS = """
import pathlib, sys
from tarry_cli.stack import Servers
with Servers(pathlib.Path(sys.argv[1])) as servers:
    print(servers.database_url, flush=True)
    servers.wait()
"""


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def broker_answers(url):
    with kombu.Connection(url) as connection:
        return connection.default_channel.client.ping()


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("servers"), throwaway=True) as servers:
        yield servers


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("server_encoding", "UTF8"),
        ("timezone", "UTC"),
    ],
)
def test_the_database_is_durable_and_the_same_everywhere(embedded, setting, value):
    assert ask(embedded.database_url, f"SHOW {setting}") == value


def test_the_database_knows_time_zones_and_its_role_may_create_databases(embedded):
    ask(embedded.database_url, "CREATE DATABASE another")
    paris = "SELECT extract(hour FROM timestamptz '2024-07-01 12:00Z' AT TIME ZONE 'Europe/Paris')"

    assert ask(embedded.database_url, paris) == 14


def test_other_users_can_reach_neither_the_servers_nor_their_files(embedded):
    for name in ("sockets", "postgres", "logs"):
        status = (embedded.data_dir / name).stat()
        assert (stat.S_IMODE(status.st_mode), status.st_uid) == (0o700, os.geteuid())
    assert ask(embedded.database_url, "SHOW listen_addresses") == ""
    assert child(embedded.data_dir, "redis").net_connections("inet") == []


def test_killed_postgres_returns_with_its_commits_even_if_a_backend_was_busy(embedded):
    url = embedded.database_url
    ask(url, "CREATE TABLE kept AS SELECT 42 AS answer")
    busy = psycopg.connect(url)
    backend = psutil.Process(busy.info.backend_pid)
    busy.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")

    kill_and_await_restart(embedded.data_dir, "postgres")

    assert eventually(lambda: ask(url, "TABLE kept"), [psycopg.OperationalError]) == 42
    assert not is_alive(backend)
    busy.close()


def test_killed_redis_returns(embedded):
    kill_and_await_restart(embedded.data_dir, "redis")

    assert broker_answers(embedded.broker_url)


def test_a_long_relative_path_with_odd_characters_works_and_keeps_its_urls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGPORT", "1")
    tmp_path.chmod(0o700)
    data_dir = Path("Zoë's data, 100% #1", "long" * 30)

    with Servers(data_dir) as first:
        ask(first.database_url, "CREATE TABLE kept AS SELECT 42 AS answer")
        assert broker_answers(first.broker_url)
        started = children(data_dir)
    assert survivors(started) == []

    # As in a shell that has sourced tarry.env.
    monkeypatch.setenv("TARRY_DATABASE_URL", first.database_url)
    with Servers(data_dir):
        assert ask(first.database_url, "TABLE kept") == 42
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


@pytest.mark.slow
def test_servers_orphaned_by_a_killed_supervisor_and_watchdog_are_replaced(tmp_path):
    with running(python(RUNS_SERVERS, tmp_path)) as supervisor:
        url = supervisor.stdout.readline().strip()
        ask(url, "CREATE TABLE kept AS SELECT 42 AS answer")
        orphans = children(tmp_path)
        psutil.Process(supervisor.pid).suspend()
        child(tmp_path, "watchdog").kill()
        supervisor.kill()
    assert ask(url, "TABLE kept") == 42

    with Servers(tmp_path):
        assert survivors(orphans) == []
        assert ask(url, "TABLE kept") == 42


def test_lock_files_left_by_a_power_cut_do_not_block_the_start(tmp_path):
    with Servers(tmp_path):
        pass
    (tmp_path / "sockets/.s.PGSQL.5432.lock").touch()
    with running(["sleep", "600"]) as stranger:
        (tmp_path / "postgres/data/postmaster.pid").write_text(f"{stranger.pid}\n")

        with Servers(tmp_path) as servers:
            assert ask(servers.database_url, "SELECT 1") == 1


def test_with_both_urls_given_nothing_is_installed_or_started(tmp_path, monkeypatch):
    monkeypatch.setenv("TARRY_PROGRAMS_DIR", str(tmp_path / "programs"))
    monkeypatch.setenv("TARRY_DATABASE_URL", "postgresql:///theirs")
    monkeypatch.setenv("TARRY_BROKER_URL", "memory://")

    with Servers(tmp_path) as servers:
        assert (servers.database_url, servers.broker_url) == ("postgresql:///theirs", "memory://")
        assert [file.stem for file in tmp_path.glob("run/*.pid")] == ["watchdog"]
    assert not (tmp_path / "programs").exists()


def test_with_a_database_given_only_redis_is_started(tmp_path, monkeypatch):
    monkeypatch.setenv("TARRY_DATABASE_URL", "postgresql:///theirs")

    with Servers(tmp_path) as servers:
        assert broker_answers(servers.broker_url)
    assert not (tmp_path / "postgres").exists()


def test_a_throwaway_ignores_the_urls_in_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("TARRY_DATABASE_URL", f"postgresql:///theirs?host={tmp_path}")
    monkeypatch.setenv("TARRY_BROKER_URL", "memory://")

    with Servers(tmp_path, throwaway=True) as servers:
        assert ask(servers.database_url, "SELECT current_database()") == "tarry"
        assert broker_answers(servers.broker_url)


def test_a_warm_start_does_not_load_the_installer(embedded):
    check = """
import sys
from tarry_cli.stack import programs
programs.find_or_install()
sys.exit("rattler" in sys.modules)
"""
    subprocess.run(python(check), check=True)
