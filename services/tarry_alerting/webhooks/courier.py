"""Takes the feed to one receiver. Its place moves on only after a 2xx, so a crash loses nothing."""

import asyncio
import logging
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

import httpx
from sqlalchemy import Connection, Engine
from starlette.concurrency import run_in_threadpool

from tarry.domain.errors import Invalid
from tarry.store import deliveries
from tarry.store.database import UNAVAILABLE
from tarry.store.deliveries import Due
from tarry.store.webhooks import Webhook
from tarry_alerting.bell import Bell, wait_for
from tarry_alerting.webhooks import messages
from tarry_alerting.webhooks.attempts import Failure, attempt
from tarry_alerting.webhooks.targets import Targets

TRIES_IN_TURN = 3
"""After these, a record that the receiver refuses is tried on its own, and the rest go ahead."""

_LOOK_EVERY_S = 30

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Courier:
    engine: Engine
    bell: Bell
    targets: Targets
    public_url: str | None
    tls: ssl.SSLContext

    async def serve(self, webhook: Webhook) -> None:
        """Until it is cancelled. Nothing that others need is held while a receiver is awaited."""
        with self.bell.hearing(webhook.sites) as rung:
            async with httpx.AsyncHTTPTransport(verify=self.tls) as transport:
                while True:
                    rung.clear()
                    try:
                        await wait_for(rung, await self._deliver_due(webhook, transport))
                    except UNAVAILABLE:
                        await asyncio.sleep(0.5)
                    except Exception:
                        logger.exception("Webhook %s failed, and will be tried again.", webhook.id)
                        await asyncio.sleep(5)

    async def _deliver_due(self, webhook: Webhook, transport: httpx.AsyncHTTPTransport) -> float:
        """Return the seconds until more may be due, unless the bell rings."""
        due, pause_s = await self.stored(deliveries.due, webhook.id)
        for each in due:
            if failure := await self._deliver(webhook, each, transport):
                await self.stored(_note_failure, webhook.id, each, failure)
                break
            if not await self.stored(deliveries.delivered, webhook.id, each):
                break
        return 0 if due else min(pause_s, _LOOK_EVERY_S)

    async def _deliver(
        self, webhook: Webhook, due: Due, transport: httpx.AsyncHTTPTransport
    ) -> Failure | None:
        try:
            url = self.targets.check(webhook.url)  # The list may have shrunk since it was made.
        except Invalid as refusal:
            return Failure(str(refusal))
        base = self.public_url or webhook.base
        request = messages.request(webhook, url, due.entry, base, int(time.time()))
        return await attempt(transport, request)

    async def stored(
        self, do: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        def in_transaction() -> T:
            with self.engine.begin() as db:
                return do(db, *args, **named)

        return await run_in_threadpool(in_transaction)


def _note_failure(db: Connection, webhook_id: str, due: Due, failure: Failure) -> None:
    failures = due.failures + 1
    delay_s = failure.backoff_s(failures)
    deliveries.note_error(db, webhook_id, failure.reason, disable=failure.is_final)
    if due.is_aside or (failure.may_be_the_records and failures >= TRIES_IN_TURN):
        deliveries.set_aside(db, webhook_id, due, delay_s)
    if not failure.may_be_the_records or failures < TRIES_IN_TURN or failure.retry_after_s:
        deliveries.back_off(db, webhook_id, delay_s)
