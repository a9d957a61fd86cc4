"""Leaves what a command has worked out open in the console."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tarry_cli.client import Client
from tarry_cli.stack import Stack


@contextmanager
def throwaway(serve: bool) -> Iterator[Client]:
    """A whole stack of its own. With `serve`, it stays open after the block until it is stopped."""
    with (
        TemporaryDirectory(prefix="tarry-") as directory,
        Stack(Path(directory), throwaway=True) as stack,
    ):
        with Client(stack.url, stack.admin_key) as client:
            yield client
        if serve:
            keep_open(stack)


def keep_open(stack: Stack) -> None:
    """Say where the console is and how to sign in, then wait for a stop signal."""
    sys.stdout.flush()
    # Anything but a terminal may be a log.
    key = stack.admin_key if sys.stderr.isatty() else f"TARRY_ADMIN_KEY in {stack.env_file}"
    print(
        f"\nThe console is open at {stack.url}\nSign in with {key}\n"
        "Press Ctrl-C to stop. Nothing is kept.",
        file=sys.stderr,
        flush=True,
    )
    stack.wait()
