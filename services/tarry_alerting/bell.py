"""Wakes whoever waits for the feed, whichever process wrote to it."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable, Collection, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool

from tarry.store import feed
from tarry.store.database import UNAVAILABLE, connect_apart

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Bell:
    """One connection listens for the whole process, so a waiter costs no more than an event."""

    def __init__(self, database_url: str) -> None:
        self._database_url = database_url
        self._waiters: dict[asyncio.Event, frozenset[str] | None] = {}
        self._reads: dict[Hashable, asyncio.Task[Any]] = {}
        self.stopping = False

    @property
    def waiters(self) -> int:
        return len(self._waiters)

    @contextmanager
    def hearing(self, sites: Collection[str] | None) -> Iterator[asyncio.Event]:
        """An event that is set whenever those sites may have news. Clear it before each read."""
        rung = asyncio.Event()
        self._waiters[rung] = None if sites is None else frozenset(sites)
        try:
            yield rung
        finally:
            del self._waiters[rung]

    async def once(self, question: Hashable, read: Callable[[], T]) -> T:
        """Those who were woken together, and ask the same, share one read.

        It began after the last ring, so whatever it misses will ring again.
        """
        if question not in self._reads:
            self._reads[question] = asyncio.create_task(run_in_threadpool(read))
        answer: T = await asyncio.shield(self._reads[question])
        return answer

    @asynccontextmanager
    async def listening(self, _: object) -> AsyncIterator[None]:
        # The server ends the lifespan only after its requests, which would wait their time out.
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, partial(self._on_signal, loop, signal.getsignal(number)))
        task = asyncio.create_task(self._listen())
        yield
        task.cancel()

    def _on_signal(self, loop: asyncio.AbstractEventLoop, servers_own: Any, *given: object) -> None:
        self.stopping = True
        loop.call_soon_threadsafe(self._ring)
        servers_own(*given)

    async def _listen(self) -> None:
        while True:
            try:
                async with await connect_apart(self._database_url) as connection:
                    await connection.execute(f"LISTEN {feed.CHANNEL}")
                    self._ring()  # For all that was written while nothing listened.
                    async for notice in connection.notifies():
                        self._ring(notice.payload)
            except UNAVAILABLE:
                pass
            except Exception:
                logger.exception("Listening for alerts failed, and will be tried again.")
            await asyncio.sleep(0.25)

    def _ring(self, site: str = "") -> None:
        self._reads.clear()
        for rung, sites in self._waiters.items():
            if not site or sites is None or site in sites:
                rung.set()


async def wait_for(rung: asyncio.Event, seconds: float | None) -> bool:
    """Whether it rang in that time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await rung.wait()
    return rung.is_set()
