"""`tarry up` as an operator meets it."""

import stat
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from chaos.ports import free_port
from tests.stack.processes import children, eventually, kill_and_await_restart, running, survivors

SITE = {"timezone": "Europe/Paris", "units": "m"}


@pytest.fixture
def port():
    return free_port()


def command(data_dir, port):
    return [sys.executable, "-m", "tarry_cli", "up", "--data-dir", data_dir, "--port", str(port)]


@contextmanager
def tarry_up(data_dir, port):
    with running(command(data_dir, port)) as up:
        # The one sign that start-up is over, and that a process that dies will be restarted.
        for line in up.stdout:
            if f"http://127.0.0.1:{port}" in line:
                break
        assert up.poll() is None
        lines = (data_dir / "tarry.env").read_text().splitlines()
        values = dict(line.split("=", 1) for line in lines)
        headers = {"Authorization": f"Bearer {values['TARRY_ADMIN_KEY']}"}
        with httpx.Client(base_url=values["TARRY_URL"], headers=headers, trust_env=False) as api:
            yield up, api


def eventually_serves(api, path):
    eventually(lambda: api.get(path).status_code == 200, [httpx.TransportError])


@pytest.mark.slow
def test_it_starts_outlives_the_death_of_each_child_and_stops_without_a_trace(tmp_path, port):
    with tarry_up(tmp_path, port) as (up, api):
        assert api.get("/readyz").status_code == 200
        assert stat.S_IMODE((tmp_path / "tarry.env").stat().st_mode) == 0o600
        assert api.put("/v1/sites/hq", json=SITE).is_success
        started = children(tmp_path)

        second = subprocess.run(command(tmp_path, port), capture_output=True, text=True)
        assert second.returncode != 0
        assert "already running" in " ".join(second.stderr.split())
        assert "Traceback" not in second.stderr

        for name in ("postgres", "redis", "worker", "beat", "api"):
            kill_and_await_restart(tmp_path, name)
            eventually_serves(api, "/readyz")
            eventually_serves(api, "/v1/sites/hq")

        started += psutil.Process(up.pid).children(recursive=True)
        up.terminate()
        assert up.wait() == 0

    assert survivors(started) == []


@pytest.mark.slow
def test_after_being_killed_it_starts_at_once_with_the_same_data_and_key(tmp_path, port):
    with tarry_up(tmp_path, port) as (up, first_api):
        assert first_api.put("/v1/sites/hq", json=SITE).is_success
        orphans = children(tmp_path)
        up.kill()

    with tarry_up(tmp_path, port) as (_, api):
        assert survivors(orphans) == []
        assert api.headers["Authorization"] == first_api.headers["Authorization"]
        assert api.get("/v1/sites/hq").json()["timezone"] == "Europe/Paris"
