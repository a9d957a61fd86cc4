"""Where the PostgreSQL and Redis programs are, installing them on first use."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

import platformdirs

from tarry.domain.errors import Refusal

# A data directory can only be opened by the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "redis-server")
PROGRAMS = ("initdb", "postgres", "redis-server")


class CannotInstall(Refusal):
    """The programs are not there, and could not be fetched."""


def find_or_install() -> Path:
    """Return a prefix whose `bin` holds the programs."""
    cache = Path(os.environ.get("TARRY_PROGRAMS_DIR") or platformdirs.user_cache_dir("tarry"))
    cache = cache.expanduser().resolve()
    if _holds_programs(cache):
        return cache
    prefix = cache / f"postgresql-{POSTGRES_MAJOR}"
    if not _holds_programs(prefix):
        try:
            _install_once(prefix)
        except Exception as error:  # The exceptions of rattler share no narrower base.
            raise CannotInstall(
                f"Could not install PostgreSQL and Redis from conda-forge into {prefix}: {error}\n"
                "Try again, set TARRY_PROGRAMS_DIR to another directory, or name servers of your "
                "own in TARRY_DATABASE_URL and TARRY_BROKER_URL."
            ) from error
    return prefix


def _holds_programs(prefix: Path) -> bool:
    return all(os.access(prefix / "bin" / name, os.X_OK) for name in PROGRAMS)


def _install_once(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _say("Waiting for another process to install PostgreSQL and Redis...")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if _holds_programs(prefix):
            return

        _say(f"Installing PostgreSQL {POSTGRES_MAJOR} and Redis from conda-forge into {prefix}.")
        # The prefix appears in one rename, so an install that is killed leaves only scratch.
        scratch = prefix.with_suffix(".partial")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            asyncio.run(_download(scratch / "prefix", scratch / "downloads", final_prefix=prefix))
            shutil.rmtree(prefix, ignore_errors=True)
            (scratch / "prefix").rename(prefix)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        _say("Installed. Later starts need no network.")


async def _download(prefix: Path, downloads: Path, final_prefix: Path) -> None:
    import rattler  # A large native library that a warm start has no use for.

    packages = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(package.size or 0 for package in packages) / 1e6
    _say(f"Downloading {len(packages)} packages ({megabytes:.0f} MB)...")
    await rattler.install(
        packages,
        prefix,
        cache_dir=downloads / "packages",
        # Paths are patched into the binaries, and must be those that hold after the rename.
        alternative_target_prefix=final_prefix,
        show_progress=sys.stderr.isatty(),
    )


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
