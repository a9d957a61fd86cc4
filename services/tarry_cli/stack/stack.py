"""The servers with Tarry's own processes on top: what `tarry up` runs."""

import errno
import secrets
import socket
import sys
from pathlib import Path

import httpx

from tarry.domain.errors import Conflict, Invalid
from tarry_cli.stack import env_file
from tarry_cli.stack.child import Child
from tarry_cli.stack.servers import Servers
from tarry_cli.tls import Certificate

TARRY = (sys.executable, "-m", "tarry_cli")
LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class PortInUse(Conflict):
    """Something else listens where the API was to."""


class Stack(Servers):
    """Runs all of Tarry for the length of a `with` block. Port 0 means any free port."""

    url: str
    admin_key: str
    key_is_new: bool

    def __init__(
        self,
        data_dir: Path,
        host: str = "127.0.0.1",
        port: int = 0,
        throwaway: bool = False,
        certificate: Certificate | None = None,
    ) -> None:
        super().__init__(data_dir, throwaway=throwaway)
        self.throwaway = throwaway
        self.host = host
        self.port = port
        self.certificate = certificate
        self.env_file = self.data_dir / env_file.NAME

    def _start(self) -> None:
        # Refuse before the slow steps, but choose after them, when a free port will stay free.
        _free_port(self.host, self.port)
        super()._start()
        urls = {"TARRY_DATABASE_URL": self.database_url, "TARRY_BROKER_URL": self.broker_url}
        generated = self._choose_admin_key()
        migrate = [*TARRY, "migrate"]
        self.supervisor.run(Child("migrate", migrate, urls | {"TARRY_ADMIN_KEY": self.admin_key}))

        self.port = _free_port(self.host, self.port)
        host = LOOPBACK_OF_WILDCARD.get(self.host, self.host)
        self.url = self._url(self.certificate.name_for(host) if self.certificate else host)
        # Written first, so that whoever sees /readyz answer also finds the file.
        env_file.write(self.env_file, {"TARRY_URL": self.url, **urls, **generated})
        # A proxy named in the environment could not reach this machine's loopback.
        # The probe carries no key, and goes by an address that the certificate need not name.
        with httpx.Client(base_url=self._url(host), trust_env=False, verify=False) as client:
            self._start_processes(urls, client)

    def _url(self, host: str) -> str:
        scheme = "https" if self.certificate else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def _start_processes(self, urls: dict[str, str], client: httpx.Client) -> None:
        environment = {**urls, "TARRY_ADMIN_KEY": None, "PYTHONUNBUFFERED": "1"}
        # Or the C library keeps each thread's freed memory for that thread.
        environment["MALLOC_ARENA_MAX"] = "2"
        serve = [*TARRY, "serve", "all", "--host", self.host, "--port", str(self.port)]
        if self.certificate:
            serve += [f"--tls-cert={self.certificate.chain}", f"--tls-key={self.certificate.key}"]
        self.supervisor.start(
            Child("api", serve, environment, is_ready=lambda: _is_ready(client)),
            Child("worker", [*TARRY, "worker"], environment),
        )
        # A throwaway stack trains only on the days that it is told to.
        if not self.throwaway:
            # Last, since /readyz does not wait for it, and it would slow the others' start.
            self.supervisor.start(Child("beat", [*TARRY, "beat"], environment))

    def _choose_admin_key(self) -> dict[str, str]:
        """Return what to keep in the file: a key that was generated, now or before."""
        given = self._given.get("TARRY_ADMIN_KEY")
        generated = env_file.read(self.env_file).get("TARRY_ADMIN_KEY")
        self.key_is_new = not (given or generated)
        self.admin_key = given or generated or "tarry_" + secrets.token_urlsafe(32)
        if self.key_is_new:
            generated = self.admin_key
        # Another key revokes the generated one.
        return {"TARRY_ADMIN_KEY": self.admin_key} if generated == self.admin_key else {}


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if not 0 <= port <= 65535:
        raise Invalid(f"Port {port} is not between 0 and 65535.")
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortInUse(
                f"Port {port} on {host} is in use. Stop what listens there, or choose another port."
            ) from None
        raise Invalid(f"Cannot listen on {host}, port {port}: {error.strerror}") from error


def _is_ready(client: httpx.Client) -> bool:
    try:
        return client.get("/readyz").status_code == httpx.codes.OK
    except httpx.TransportError:
        return False
