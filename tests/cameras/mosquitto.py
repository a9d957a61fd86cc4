"""A real Mosquitto on loopback, installed from conda-forge on first use."""

import getpass
import socket
import subprocess
from contextlib import suppress

from paho.mqtt import publish

from chaos.ports import free_port
from tests import conda
from tests.running import eventually

LOGIN = {"username": "tarry", "password": "of-the-tests"}


class Mosquitto:
    """It wants a password, and has a second port with TLS."""

    def __init__(self, directory):
        self._prefix, self._directory = conda.installed("mosquitto", "mosquitto 2.*"), directory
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
