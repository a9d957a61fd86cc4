"""The `tarry` command as a user runs it."""

import os
import subprocess

from tests.running import TARRY

_OF_A_STACK = ("TARRY_URL", "TARRY_ADMIN_KEY")


def command(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_A_STACK}
    return subprocess.run(
        [*TARRY, *map(str, arguments)],
        env=inherited | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def output(run):
    assert run.returncode == 0, run.stderr
    return run.stdout


def complaint(run):
    assert (run.returncode, run.stdout) in ((1, ""), (2, "")), run.stderr
    assert "Traceback" not in run.stderr
    return run.stderr
