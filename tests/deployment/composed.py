"""The compose file's own commands, as processes on loopback. Only addresses and paths differ."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx

from chaos.ports import free_port
from tarry_cli.stack import Child, env_file, programs, unprivileged
from tests import conda
from tests.running import TARRY, eventually

ROOT = Path(__file__).parents[2]
CADDY = re.search(r"FROM caddy:([\d.]+)", (ROOT / "infra/Dockerfile").read_text())[1]
PORTS = {"database": "5432", "redis": "6379"}
SERVICE_PORT, TLS_PORT = "8080", "8443"


def tools():
    return conda.installed(f"deployment-{CADDY}", f"caddy =={CADDY}", "docker-compose") / "bin"


def compose_config(secrets):
    """Compose's own reading of the file. It needs no engine for that."""
    command = [tools() / "docker-compose", "--env-file", secrets, "config", "--format", "json"]
    bare = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=ROOT, env=bare, capture_output=True, text=True)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Composed:
    def __init__(self, supervisor):
        self.supervisor, self.directory = supervisor, supervisor.directory
        subprocess.run([ROOT / "infra/make-secrets"], cwd=self.directory, check=True)
        self.secrets = env_file.read(self.directory / ".env")
        config = compose_config(self.directory / ".env")
        assert config.returncode == 0, config.stderr
        self.services = json.loads(config.stdout.replace("$$", "$"))["services"]
        self.serving = [name for name, it in self.services.items() if it["command"][0] == "serve"]
        self.ports = {name: free_port() for name in self.services}
        self._programs = programs.find_or_install()

    def up(self):
        self._start_database()
        redis = [*self._words("redis"), "--bind", "127.0.0.1", "--dir", self.directory]
        self.supervisor.start(self._child("redis", redis))
        self.supervisor.run(self._child("migrate", [*TARRY, *self._words("migrate")]))
        others = [name for name in self.services if name not in (*PORTS, "migrate", "proxy")]
        self.supervisor.start(*(self._child(n, [*TARRY, *self._words(n)]) for n in others))
        self.http = self.start_proxy("proxy", self.ports)
        eventually(lambda: self.http.get("/readyz").is_success)

    def environment(self, name):
        given = self.services[name].get("environment", {})
        path = [tools(), self._programs / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        return {
            **{key: self._on_loopback(value, self.ports) for key, value in given.items()},
            "PATH": os.pathsep.join(map(str, path)),
            "LC_ALL": "C",
        }

    def is_healthy(self, name):
        kind, *words = self.services[name]["healthcheck"]["test"]
        words = [self._own_port(name, word) for word in words]
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        environment = os.environ | self.environment(name)
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    def start_proxy(self, name, ports, more_servers=None):
        """Return a client that trusts the proxy's own authority and no other."""
        home, tls_port = self.directory / name, free_port()
        environment = self.environment("proxy") | dict.fromkeys(
            ["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(home)
        )
        adapt = ["caddy", "adapt", "--config", ROOT / "infra/Caddyfile"]
        text = subprocess.check_output(adapt, env=environment, text=True)
        config = json.loads(self._on_loopback(text, ports))
        http = config["apps"]["http"]
        own = {f":{SERVICE_PORT}": ports["proxy"], f":{TLS_PORT}": tls_port}
        for server in http["servers"].values():
            server["listen"] = [f"127.0.0.1:{own[address]}" for address in server["listen"]]
        http["https_port"] = tls_port
        http["servers"] |= more_servers or {}
        (path := home.with_suffix(".json")).write_text(json.dumps(config))
        # The image has the specification under its working directory, as the checkout has.
        run = ["sh", "-c", 'cd "$0" && exec "$@"', ROOT, *self._words("proxy")[:-1], path]

        def has_certificate():
            return any(home.glob("caddy/certificates/**/*.json")) and is_listening(tls_port)

        self.supervisor.start(Child(name, run, environment, is_ready=has_certificate))
        client = httpx.Client(
            base_url=f"https://localhost:{tls_port}",
            headers={"Authorization": f"Bearer {self.secrets['TARRY_ADMIN_KEY']}"},
            verify=ssl.create_default_context(cafile=self.authority_of(name)),
            timeout=60,
            trust_env=False,
        )
        eventually(lambda: _shakes_hands(client))
        return client

    def authority_of(self, proxy):
        return self.directory / proxy / "caddy/pki/authorities/local/root.crt"

    def _start_database(self):
        """As the image's entry point does it."""
        environment = self.environment("database")
        cluster, password = self.directory / "cluster", self.directory / "password"
        cluster.mkdir(mode=0o700)
        password.write_text(environment["POSTGRES_PASSWORD"])
        initdb = ["initdb", "-D", cluster, "--username=postgres", f"--pwfile={password}"]
        initdb += ["--auth=scram-sha-256", "--no-sync"]
        initdb += shlex.split(environment["POSTGRES_INITDB_ARGS"])
        server = [*self._words("database"), "-D", cluster, "-p", str(self.ports["database"])]
        server += ["-h", "127.0.0.1", "-k", ""]
        server += [f"--cluster_name={self.supervisor.mark_of('database')}"]
        scripts = ["--file", ROOT / "infra/database.sql"]
        if any(self._programs.glob("lib/**/timescaledb.*")):
            server += [
                "--shared_preload_libraries=timescaledb",
                "--timescaledb.telemetry_level=off",
            ]
            scripts = ["-c", "CREATE EXTENSION timescaledb", *scripts]

        def as_postgres(name, words, **more):
            program = shutil.which(words[0], path=environment["PATH"])
            command = unprivileged.command([program, *words[1:]], owning=cluster)
            return Child(name, command, environment, **more)

        def is_ready():
            return self.is_healthy("database")

        self.supervisor.run(as_postgres("initdb", initdb))
        self.supervisor.start(
            as_postgres("database", server, is_ready=is_ready, stop_signal=signal.SIGINT)
        )
        url = f"postgresql://postgres@127.0.0.1:{self.ports['database']}/template1"
        psql = ["psql", "-X", "-v", "ON_ERROR_STOP=1", *scripts, url]
        login = {"PGPASSWORD": environment["POSTGRES_PASSWORD"]}
        self.supervisor.run(Child("psql", psql, environment | login))

    def _child(self, name, command):
        return Child(name, command, {"TARRY_ADMIN_KEY": None} | self.environment(name))

    def _words(self, name):
        words = [self._own_port(name, word) for word in self.services[name]["command"]]
        return ["127.0.0.1" if word == "0.0.0.0" else word for word in words]

    def _own_port(self, name, word):
        return re.sub(rf"\b{PORTS.get(name, SERVICE_PORT)}\b", str(self.ports[name]), word)

    def _on_loopback(self, text, ports):
        """An address with a wrong name or port is an error here, as it would be in a container."""

        def moved(address):
            assert address[2] == PORTS.get(address[1], SERVICE_PORT), address[0]
            return f"127.0.0.1:{ports[address[1]]}"

        return re.sub(r"\b([a-z]+):(\d{4})\b", moved, text)


def _shakes_hands(client):
    try:
        return client.get("/healthz").is_success
    except httpx.ConnectError:
        return False
