"""Messages that Tarry cannot take until a camera is set up. They wait on disk, and are tried again.

Left unacknowledged, they would soon fill the broker's window and hold up every other camera.
"""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from tarry.domain.errors import Refusal

MAX_BYTES = 1 << 30
MAX_AGE_S = 7 * 86_400
RETRY_EVERY_S = 10

_MOST_AT_ONCE = 256

_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS messages (source TEXT, cause INT, kept_at REAL, payload BLOB);
    CREATE INDEX IF NOT EXISTS by_line ON messages (source, cause);
    CREATE INDEX IF NOT EXISTS by_age ON messages (kept_at);
"""
_OF_LINE = "FROM messages WHERE source IS ? AND cause = ? ORDER BY rowid LIMIT ?"

Post = Callable[[Sequence[bytes], str | None], str | None]
"""Takes payloads and their source, and returns why some must wait, if any must."""

logger = logging.getLogger(__name__)


class _Line(NamedTuple):
    """Messages that wait for the same thing, so that the first can be tried for them all."""

    source: str | None
    cause: int

    @classmethod
    def of(cls, source: str | None, reason: str) -> "_Line":
        return cls(source, crc32(reason.encode()))


class _Turn(NamedTuple):
    due: float
    messages: int = 1


class Backlog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_SCHEMA)
        lines = db.execute("SELECT DISTINCT source, cause FROM messages")
        self._turns = {_Line(*line): _Turn(0) for line in lines}

    @property
    def pause_s(self) -> float | None:
        """Until `retry` has something to do."""
        return max(min(self._turns.values()).due - time.monotonic(), 0) if self._turns else None

    def keep(self, payloads: Sequence[bytes | bytearray], source: str | None, reason: str) -> None:
        """They are durable when it returns."""
        line, now = _Line.of(source, reason), time.time()
        with self._db:
            rows = ((*line, now, payload) for payload in payloads)
            self._db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        self._turns.setdefault(line, _Turn(time.monotonic()))
        self._trim()

    def retry(self, post: Post) -> None:
        """At most one post, so that new messages never wait long behind old ones."""
        if self.pause_s != 0:
            return
        self._trim()
        line = min(self._turns, key=self._turns.__getitem__)
        size = self._turns.pop(line).messages
        rows = self._db.execute(f"SELECT rowid, payload {_OF_LINE}", (*line, size)).fetchall()
        if not rows:
            return
        reason = post([payload for _, payload in rows], line.source)
        ids, now = [(id_,) for id_, _ in rows], time.monotonic()
        self._turns[line] = _Turn(now, min(2 * size, _MOST_AT_ONCE))
        with self._db:
            if reason is None:
                self._db.executemany("DELETE FROM messages WHERE rowid = ?", ids)
            elif (other := _Line.of(line.source, reason)) != line:
                moves = ((other.cause, *id_) for id_ in ids)
                self._db.executemany("UPDATE messages SET cause = ? WHERE rowid = ?", moves)
                self._turns.setdefault(other, _Turn(now))
            elif len(rows) > 1:
                # One at a time, or each try would count as other cameras' heartbeat.
                self._turns[line] = _Turn(now)
            else:
                logger.warning("Messages are kept until this is mended: %r", reason)
                self._turns[line] = _Turn(now + RETRY_EVERY_S)

    def _trim(self) -> None:
        dropped = self._delete("kept_at < ?", time.time() - MAX_AGE_S)
        oldest = "rowid IN (SELECT rowid FROM messages ORDER BY rowid LIMIT ?)"
        while self._bytes() > MAX_BYTES and (more := self._delete(oldest, _MOST_AT_ONCE)):
            dropped += more
        if dropped:
            logger.warning("Dropped the oldest %d of the messages that were kept.", dropped)

    def _delete(self, condition: str, value: float) -> int:
        with self._db:
            return self._db.execute(f"DELETE FROM messages WHERE {condition}", (value,)).rowcount

    def _bytes(self) -> int:
        sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self._db.execute(sql).fetchone()[0])


@contextmanager
def open_backlog(path: Path) -> Iterator[Backlog]:
    """If its disk fails, the block ends, and the broker keeps what was not acknowledged."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}. Give --state-dir.") from None
    try:
        with closing(sqlite3.connect(path)) as db:
            yield Backlog(db)
    except sqlite3.Error as error:
        raise Refusal(f"Cannot keep messages in {path}: {error}.") from None
