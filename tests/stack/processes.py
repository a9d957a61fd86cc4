"""Watching real processes from the outside."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

PATIENCE_SECONDS = 60


def eventually(check, despite=()):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(*despite):
            if result := check():
                return result
        time.sleep(0.02)
    result = check()
    assert result
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(processes):
    return [process for process in processes if is_alive(process)]


def child(directory, name):
    return psutil.Process(int((directory / "run" / f"{name}.pid").read_text()))


def children(directory):
    """Every child with a pid file, and all their descendants."""
    parents = [child(directory, file.stem) for file in directory.glob("run/*.pid")]
    return parents + [process for parent in parents for process in parent.children(recursive=True)]


def kill_and_await_restart(directory, name):
    victim = child(directory, name)
    victim.kill()
    eventually(lambda: child(directory, name) != victim, (FileNotFoundError, psutil.NoSuchProcess))


def python(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
    with process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
