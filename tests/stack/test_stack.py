"""How the stack wires its processes, with a stand-in for the `tarry` command."""

import json
import socket

import httpx
import pytest

from tarry.domain.errors import Invalid
from tarry_cli.stack import CannotStart, PortInUse, Stack, env_file
from tests.stack.processes import eventually, python

STAND_IN = """
import http.server, json, os, sys, time
print(json.dumps({k: v for k, v in os.environ.items() if k.startswith("TARRY_")}), flush=True)
class Ready(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
if sys.argv[1] == "serve":
    http.server.HTTPServer((sys.argv[4], int(sys.argv[6])), Ready).serve_forever()
if sys.argv[1] in ("worker", "beat"):
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setattr("tarry_cli.stack.stack.TARRY", python(STAND_IN))
    monkeypatch.setenv("TARRY_DATABASE_URL", "postgresql:///theirs")
    monkeypatch.setenv("TARRY_BROKER_URL", "memory://")


def environment_of(stack, name):
    log = eventually((stack.data_dir / "logs" / f"{name}.log").read_text)
    return json.loads(log.splitlines()[0])


def test_a_generated_key_is_new_once_and_the_same_after_a_restart(tmp_path):
    with Stack(tmp_path) as first:
        assert httpx.get(f"{first.url}/readyz", trust_env=False).status_code == 200
    with Stack(tmp_path, port=first.port) as second:
        pass

    assert (first.key_is_new, second.key_is_new) == (True, False)
    assert environment_of(first, "migrate")["TARRY_ADMIN_KEY"] == second.admin_key
    assert env_file.read(tmp_path / "tarry.env") == {
        "TARRY_URL": first.url,
        "TARRY_DATABASE_URL": "postgresql:///theirs",
        "TARRY_BROKER_URL": "memory://",
        "TARRY_ADMIN_KEY": first.admin_key,
    }


def test_a_given_key_goes_to_the_migration_and_nowhere_else(tmp_path, monkeypatch):
    monkeypatch.setenv("TARRY_ADMIN_KEY", "chosen")

    with Stack(tmp_path) as stack:
        assert (stack.admin_key, stack.key_is_new) == ("chosen", False)
        assert environment_of(stack, "migrate")["TARRY_ADMIN_KEY"] == "chosen"
        assert "TARRY_ADMIN_KEY" not in environment_of(stack, "api")
        assert "TARRY_ADMIN_KEY" not in environment_of(stack, "worker")
    assert "chosen" not in (tmp_path / "tarry.env").read_text()


def test_a_port_in_use_is_refused_before_anything_starts(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(PortInUse, match="choose another port"),
        Stack(tmp_path, port=taken.getsockname()[1]),
    ):
        pass

    assert not (tmp_path / "logs/migrate.log").exists()


def test_a_data_directory_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(Invalid, match="as the data directory"), Stack(tmp_path / "file"):
        pass


def test_a_failed_migration_stops_the_start_and_frees_the_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("tarry_cli.stack.stack.TARRY", python("exit('no such database')"))

    for _ in range(2):
        with pytest.raises(CannotStart, match=r"(?s)migrate.*no such database"), Stack(tmp_path):
            pass
