"""Keeps commands running, and leaves none of them behind."""

import fcntl
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Self

from tarry.domain.errors import Conflict, Invalid
from tarry_cli.stack import leftovers
from tarry_cli.stack.child import CannotStart, Child, Process

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
FIRST_BACKOFF_SECONDS = 0.1
LONGEST_BACKOFF_SECONDS = 1.0
# A child that lived this long is not failing at start-up, so its backoff begins afresh.
STEADY_SECONDS = 5.0

_LOCK = "run/lock"


class DirectoryInUse(Conflict):
    """Another supervisor is running on this directory."""


class Supervisor:
    """Owns a directory, with `run/NAME.pid` and `logs/NAME.log` for each child.

    Entered on the main thread, it turns SIGINT, SIGTERM and SIGHUP into KeyboardInterrupt, so that
    each of them leaves the `with` block, which is what stops the children.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory.expanduser().resolve()

    def __enter__(self) -> Self:
        self._stopping = threading.Event()
        self._stages: list[list[Process]] = []
        self._keepers: list[threading.Thread] = []
        with ExitStack() as exits:
            self._mark = exits.enter_context(_claim(self.directory))
            # This also ends the last run's watchdog, before it can take our children for its own.
            leftovers.end(self._mark)
            for stale in self.directory.glob("run/*.pid"):
                stale.unlink()
            exits.enter_context(_on_stop_signals(signal.default_int_handler))
            exits.callback(self._stop)
            # -P keeps the script's neighbours from shadowing libraries of the same name.
            watchdog = [sys.executable, "-P", leftovers.__file__, str(os.getpid()), self._mark]
            self.start(Child("watchdog", watchdog))
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def mark_of(self, name: str) -> str:
        return f"{self._mark}{name}/"

    def start(self, *children: Child) -> None:
        """Start children side by side, and return once all are ready.

        From then on each is restarted whenever it dies. Those of later calls are stopped first.
        """
        stage = self._launch(*children)
        for process in stage:
            _wait_until_ready(process, stage)
        for process in stage:
            keeper = threading.Thread(target=self._keep_running, args=[process], daemon=True)
            keeper.start()
            self._keepers.append(keeper)

    def run(self, child: Child) -> None:
        """Run a command once, to its end, however long that takes."""
        [process] = stage = self._launch(child)
        while process.exit_status is None:
            time.sleep(POLL_SECONDS)
        process.finish()
        self._stages.remove(stage)
        if process.exit_status != 0:
            raise process.failure(process.ending)

    def wait(self) -> None:
        """Block until a stop signal comes."""
        with suppress(KeyboardInterrupt):
            # In short waits, because a signal that lands on another thread does not wake this one.
            while not self._stopping.is_set():
                time.sleep(0.2)

    def _launch(self, *children: Child) -> list[Process]:
        stage: list[Process] = []
        self._stages.append(stage)
        for child in children:
            stage.append(Process(child, self.directory, self.mark_of(child.name)))
        return stage

    def _keep_running(self, process: Process) -> None:
        backoff = FIRST_BACKOFF_SECONDS
        while not self._stopping.wait(POLL_SECONDS):
            process.rotate_log()
            if process.exit_status is None:
                continue
            name = process.child.name
            log.warning("%s %s; restarting it. Its log is %s", name, process.ending, process.log)
            if time.monotonic() - process.launched_at > STEADY_SECONDS:
                backoff = FIRST_BACKOFF_SECONDS
            try:
                process.finish()
                if not self._stopping.wait(backoff):
                    process.launch()
            except (CannotStart, OSError) as error:  # A full disk, say, may be cleared later.
                log.warning("%s", error)
            backoff = min(2 * backoff, LONGEST_BACKOFF_SECONDS)

    def _stop(self) -> None:
        # A second Ctrl-C must not cut the clean-up short. Each step of it has a time limit.
        with _on_stop_signals(lambda _signal, _frame: None):
            self._stopping.set()
            for keeper in self._keepers:
                keeper.join()
            for stage in reversed(self._stages):
                for process in stage:
                    process.ask_to_stop()
                for process in stage:
                    process.finish()
            # A child whose launch was interrupted is in no stage.
            leftovers.end(self._mark)


def is_in_use(directory: Path) -> bool:
    """Whether a supervisor is running on it."""
    try:
        with (directory / _LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _wait_until_ready(awaited: Process, stage: list[Process]) -> None:
    while True:
        ready = awaited.child.is_ready()
        for process in stage:
            if process.exit_status is not None:
                raise process.failure(f"{process.ending} while starting")
        if ready:
            return
        if time.monotonic() - awaited.launched_at > awaited.child.start_seconds:
            raise awaited.failure(f"was not ready after {awaited.child.start_seconds:g} seconds")
        time.sleep(POLL_SECONDS)


@contextmanager
def _claim(directory: Path) -> Iterator[str]:
    """Lock the directory, and yield the mark of all processes that are ever started on it."""
    try:
        for folder in (directory, directory / "run", directory / "logs"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (directory / _LOCK).open("a+")
    except OSError as error:
        raise Invalid(f"Cannot use {directory} as the data directory: {error}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise DirectoryInUse(
                f"Tarry is already running on {directory} (process {lock.read()}). "
                "Stop it, or choose another data directory."
            ) from None
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        # Not the path, which a container on the same machine may use for another directory.
        identity = os.fstat(lock.fileno())
        yield f"tarry-{identity.st_dev:x}-{identity.st_ino:x}/"


@contextmanager
def _on_stop_signals(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    with ExitStack() as exits:
        if threading.current_thread() is threading.main_thread():
            numbers = [signal.SIGINT, signal.SIGTERM]
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
                numbers.append(signal.SIGHUP)
            for number in numbers:
                exits.callback(signal.signal, number, signal.signal(number, handler))
        yield
