"""`tarry.env`: how to reach a running stack, for shells and for programs."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

NAME = "tarry.env"

# Wider than shlex.quote allows, since an assignment expands no patterns. Values are left bare
# where they can be, for readers that only split at the first "=".
NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./?\[\]-]*", re.ASCII)


def read(path: Path) -> dict[str, str]:
    words = shlex.split(path.read_text(), comments=True) if path.exists() else []
    return dict(word.split("=", 1) for word in words if "=" in word)


def write(path: Path, values: Mapping[str, str]) -> None:
    """Replace the file in one step, with one that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=path.name, delete=False) as draft:
        for name, value in values.items():
            quoted = value if NEEDS_NO_QUOTES.fullmatch(value) else shlex.quote(value)
            draft.write(f"{name}={quoted}\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
