"""One supervised command: what it is, and its life from launch to stop."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tarry.domain.errors import Refusal
from tarry_cli.stack import leftovers

LOG_LIMIT_BYTES = 50_000_000
LOG_TAIL_LINES = 20


class CannotStart(Refusal):
    """The message ends with what the child last wrote."""


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str | Path]
    # Laid over the supervisor's own environment. None removes a variable.
    environment: Mapping[str, str | None] = field(default_factory=dict)
    before_launch: Callable[[], None] = lambda: None
    is_ready: Callable[[], bool] = lambda: True
    start_seconds: float = 120
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: float = 5


class Process:
    """A child that has been launched, and may be launched again."""

    def __init__(self, child: Child, directory: Path, mark: str) -> None:
        self.child = child
        self.log = directory / "logs" / f"{child.name}.log"
        self._pid_file = directory / "run" / f"{child.name}.pid"
        self._mark = mark
        self.launch()

    def launch(self) -> None:
        self.launched_at = time.monotonic()
        self.child.before_launch()
        environment = {**os.environ, **self.child.environment, leftovers.MARK_VARIABLE: self._mark}
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            try:
                self._popen = subprocess.Popen(
                    self.child.command,
                    env={name: value for name, value in environment.items() if value is not None},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    # Otherwise Ctrl-C would reach all children at once, in no order.
                    start_new_session=True,
                )
            except OSError as error:
                raise CannotStart(f"{self.child.name} could not be run: {error}") from error
        draft = self._pid_file.with_suffix(".new")
        draft.write_text(f"{self._popen.pid}\n")
        draft.replace(self._pid_file)

    @property
    def exit_status(self) -> int | None:
        return self._popen.poll()

    @property
    def ending(self) -> str:
        status = self._popen.returncode
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def ask_to_stop(self) -> None:
        self._popen.send_signal(self.child.stop_signal)

    def finish(self) -> None:
        """Give it its time to exit, then kill whatever is left of it and of its descendants."""
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(self.child.stop_seconds)
        self._popen.kill()
        self._popen.wait()
        self._pid_file.unlink(missing_ok=True)
        leftovers.end(self._mark, grace_seconds=0)

    def failure(self, what_happened: str) -> CannotStart:
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            lines = log.read().decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        tail = "\n".join(f"  {line}" for line in lines or ["(nothing)"])
        return CannotStart(f"{self.child.name} {what_happened}. The end of {self.log}:\n{tail}")

    def rotate_log(self) -> None:
        # Copied and emptied rather than renamed, because the child holds the file open.
        with suppress(OSError):
            if self.log.stat().st_size > LOG_LIMIT_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)
