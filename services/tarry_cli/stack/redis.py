"""The embedded Redis server. It carries only messages that may be lost, so it saves nothing."""

import socket
from pathlib import Path

from tarry_cli.stack.child import Child

SOCKET_NAME = "redis.sock"


def url(sockets: Path) -> str:
    return f"redis+socket://{sockets / SOCKET_NAME}"


def prepare(programs: Path, sockets: Path) -> Child:
    settings = {
        "port": "0",
        "unixsocket": str(sockets / SOCKET_NAME),
        "unixsocketperm": "700",
        "save": "",
        "appendonly": "no",
        # Even with saving off, Redis would load a dump that lay in its working directory.
        "dir": str(sockets),
        # A title would overwrite the environment, where the supervisor's mark is.
        "set-proc-title": "no",
    }
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    return Child(
        "redis",
        [programs / "bin" / "redis-server", *options],
        # Redis exits if the user's locale is not installed.
        {"LC_ALL": "C"},
        is_ready=lambda: _is_listening(sockets / SOCKET_NAME),
    )


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
