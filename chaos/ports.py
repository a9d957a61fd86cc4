"""Loopback ports for processes that start later, or again and again."""

import os
import socket
from contextlib import suppress
from itertools import cycle

# Below those that the system hands out, or an outgoing connection could take one meanwhile.
_FIRST = 10_000 + os.getpid() % 100 * 200
_OWN = cycle(range(_FIRST, _FIRST + 200))


def free_port() -> int:
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_OWN))):
            return port
