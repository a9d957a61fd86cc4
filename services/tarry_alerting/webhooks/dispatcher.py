"""Of all the copies of the service, one sends the webhooks. Another takes over when it dies."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from sqlalchemy import Engine

from tarry.environment import Environment
from tarry.store import locks, webhooks
from tarry.store.database import UNAVAILABLE, connect_apart
from tarry_alerting.bell import Bell, wait_for
from tarry_alerting.webhooks.courier import Courier
from tarry_alerting.webhooks.targets import Targets

_LOOK_EVERY_S = 1

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self, engine: Engine, environment: Environment, bell: Bell, targets: Targets
    ) -> None:
        self._database_url, self._bell = environment.database_url, bell
        tls = ssl.create_default_context()  # The machine's own authorities, private ones included.
        self._courier = Courier(engine, bell, targets, environment.public_url, tls)

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        task = asyncio.create_task(self._run())
        yield
        task.cancel()

    async def _run(self) -> None:
        while True:
            try:
                async with await connect_apart(self._database_url) as connection:
                    while not await locks.lead(connection, locks.Lock.WEBHOOKS):
                        await asyncio.sleep(_LOOK_EVERY_S)
                    await self._dispatch(connection)
            except UNAVAILABLE:
                pass
            except Exception:
                logger.exception("Sending webhooks failed, and will be tried again.")
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _dispatch(self, leading: psycopg.AsyncConnection) -> None:
        """Keep one task for each webhook, for as long as the lock's connection lives."""
        tasks: dict[str, asyncio.Task[None]] = {}
        try:
            with self._bell.hearing(()) as changed:
                while True:
                    changed.clear()
                    active = await webhooks.active_ids(leading)
                    for id_ in tasks.keys() - active:
                        tasks.pop(id_).cancel()
                        stopped = await self._courier.stored(webhooks.get, id_)
                        if stopped and not stopped.key_works:
                            logger.warning("Webhook %s is suspended: its key has ended.", id_)
                    for id_ in active - tasks.keys():
                        if webhook := await self._courier.stored(webhooks.get, id_):
                            tasks[id_] = asyncio.create_task(self._courier.serve(webhook))
                    await wait_for(changed, _LOOK_EVERY_S)
        finally:
            for task in tasks.values():
                task.cancel()
