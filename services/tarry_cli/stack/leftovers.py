"""Finds and ends the processes that a supervisor started, by a mark that they all inherit.

A recorded pid may since have gone to a stranger, and a process group misses PostgreSQL's backends,
which each leave it. A mark has neither fault, and needs nothing written before a crash.

Run as a script, this is the watchdog that cleans up after a supervisor that was killed outright.
"""

import os
import sys
import time
from contextlib import suppress

import psutil

MARK_VARIABLE = "TARRY_PROCESS_MARK"
GRACE_SECONDS = 3.0
KILL_SECONDS = 10.0


def end(mark: str, grace_seconds: float = GRACE_SECONDS) -> None:
    """End every other process whose mark starts with this one."""
    if grace_seconds:
        asked = _find(mark)
        for process in asked:
            with suppress(psutil.Error):
                process.terminate()
        _wait_until_gone(asked, time.monotonic() + grace_seconds)

    # A process may fork between being found and being killed, so look until there is none.
    deadline = time.monotonic() + KILL_SECONDS
    while (found := _find(mark)) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        _wait_until_gone(found, deadline)


def _find(mark: str) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            if pid != os.getpid() and _carries(process := psutil.Process(pid), mark):
                found.append(process)
    return found


def _carries(process: psutil.Process, mark: str) -> bool:
    # PostgreSQL writes its process titles over the environment, but repeats its cluster name in
    # each. Those can be read even by a container's root, to whom other users' variables are closed.
    if process.name() == "postgres" and mark in " ".join(process.cmdline()):
        return True
    return process.environ().get(MARK_VARIABLE, "").startswith(mark)


def _wait_until_gone(processes: list[psutil.Process], deadline: float) -> None:
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _is_alive(process: psutil.Process) -> bool:
    # Not psutil.wait_procs: it waits for zombies, which a container's first process may never reap.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    supervisor_pid, mark = sys.argv[1:]
    while os.getppid() == int(supervisor_pid):
        time.sleep(0.2)
    end(mark)
