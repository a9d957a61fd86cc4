"""A private directory for Unix sockets, by a path that is short and needs no quoting."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tarry.domain.errors import Conflict

# A socket's whole path must fit 103 bytes on macOS and 107 on Linux.
USABLE_AS_IT_IS = re.compile(r"[\w./-]{1,88}", re.ASCII)


@contextmanager
def socket_directory(data_dir: Path) -> Iterator[Path]:
    directory = data_dir / "sockets"
    directory.mkdir(mode=0o700, exist_ok=True)
    # The servers ask for no password, so this mode is all that keeps other users out.
    directory.chmod(0o700)
    if USABLE_AS_IT_IS.fullmatch(str(directory)):
        yield directory
        return

    # The name is the same at each start, so that URLs stay valid. TMPDIR may itself be too long.
    digest = hashlib.sha256(bytes(directory)).hexdigest()[:16]
    link = Path("/tmp", f"tarry-{os.geteuid()}-{digest}")
    with suppress(FileExistsError):
        link.symlink_to(directory)
    if link.lstat().st_uid != os.geteuid() or link.resolve() != directory.resolve():
        raise Conflict(
            f"{link} is in the way of a link to {directory}. "
            "Remove it, or choose a data directory with a short and plain path."
        )
    try:
        yield link
    finally:
        link.unlink(missing_ok=True)
