"""A real Mosquitto on loopback, installed from conda-forge on first use."""

import asyncio
import fcntl
import getpass
import socket
import subprocess
from contextlib import suppress

import platformdirs
import rattler
from paho.mqtt import publish

from tests.running import eventually, free_port

LOGIN = {"username": "tarry", "password": "of-the-tests"}


def install():
    prefix = platformdirs.user_cache_path("tarry", ensure_exists=True) / "mosquitto"

    async def download():
        virtual = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], ["mosquitto 2.*"], virtual_packages=virtual)
        await rattler.install(packages, prefix, show_progress=False)

    with prefix.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := prefix / "installed").exists():
            asyncio.run(download())
            done.touch()
    return prefix


class Mosquitto:
    """It wants a password, and has a second port with TLS."""

    def __init__(self, directory):
        self._prefix, self._directory = install(), directory
        self.port, self.tls_port, self.certificate = free_port(), free_port(), directory / "cert"
        self._run("mosquitto_passwd", "-c", "-b", "passwords", *LOGIN.values())
        self._run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-keyout", "key", "-out", "cert", "-subj", "/CN=broker"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
        )
        (directory / "conf").write_text(
            f"user {getpass.getuser()}\npassword_file passwords\npersistence true\n"
            f"listener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile cert\nkeyfile key\n"
        )

    def _program(self, name):
        return next(self._prefix.glob(f"*bin/{name}"))

    def _run(self, name, *arguments):
        command = [self._program(name), *arguments]
        subprocess.run(command, cwd=self._directory, check=True, capture_output=True)

    def start(self):
        command = [self._program("mosquitto"), "-c", "conf"]
        self._process = subprocess.Popen(command, cwd=self._directory)
        eventually(self._listens)

    def _listens(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.tls_port)):
            return True
        return False

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def publish(self, topic, payloads, qos=1):
        messages = [(topic, payload, qos) for payload in payloads]
        publish.multiple(messages, "127.0.0.1", self.port, auth=LOGIN)
