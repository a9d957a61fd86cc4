"""Programs that tests run for real, installed from conda-forge on first use."""

import asyncio
import fcntl
from pathlib import Path

import platformdirs
import rattler


def installed(name, *packages):
    """Their prefix, in the user's cache."""
    prefix = platformdirs.user_cache_path("tarry", ensure_exists=True) / name
    with Path(f"{prefix}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := prefix / "complete").exists():
            here = rattler.VirtualPackage.detect()
            found = asyncio.run(rattler.solve(["conda-forge"], packages, virtual_packages=here))
            asyncio.run(rattler.install(found, prefix, show_progress=False))
            done.touch()
    return prefix
