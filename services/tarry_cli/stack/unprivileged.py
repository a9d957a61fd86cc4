"""Runs a command as `nobody` on behalf of root, because PostgreSQL refuses to be root.

The programs and the data usually lie under a directory that only root may enter, and should stay
there: that is what hides the data from other processes of `nobody`. So the command keeps one
capability, CAP_DAC_OVERRIDE. A user namespace or the narrower CAP_DAC_READ_SEARCH would serve too,
but a default Docker container allows neither. This meets PostgreSQL's rule and is no sandbox.

This file runs as a script, so that the change of user happens in a process with no other threads.
"""

import ctypes
import os
import pwd
import sys
from pathlib import Path

USER = "nobody"

# From linux/prctl.h, linux/securebits.h and linux/capability.h.
PR_SET_SECUREBITS = 28
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 1 << 2
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_OVERRIDE = 1


def command(words: list[str | Path], owning: Path) -> list[str | Path]:
    """The same command, made to run as a user who is not root and who owns the given directory."""
    return [sys.executable, "-I", "-S", __file__, owning, *words] if os.geteuid() == 0 else words


def _become_nobody(directory: str) -> None:
    if sys.platform != "linux":
        raise OSError("only Linux has the means")
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def prctl(option: int, first: int, second: int = 0) -> None:
        check(libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))

    user = pwd.getpwnam(USER)
    os.chown(directory, user.pw_uid, user.pw_gid)
    # Without this bit, capabilities are lost in setuid() and ignored by access(), with which
    # PostgreSQL looks for its own program.
    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)

    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    effective_permitted_inheritable = (ctypes.c_uint32 * 6)(*[1 << CAP_DAC_OVERRIDE] * 3)
    check(libc.capset(header, effective_permitted_inheritable))
    # Only an ambient capability survives exec.
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE)


if __name__ == "__main__":
    directory, *words = sys.argv[1:]
    try:
        _become_nobody(directory)
    except (OSError, KeyError) as error:
        sys.exit(
            f"PostgreSQL does not run as root, and changing to the user {USER} failed: {error}. "
            "Run Tarry as an ordinary user, or set TARRY_DATABASE_URL."
        )
    os.execv(words[0], words)
