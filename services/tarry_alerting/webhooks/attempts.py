"""One attempt at a delivery, and what its outcome calls for."""

import asyncio
import random
import time
from contextlib import aclosing, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

import httpx

TIMEOUT_S = 15
"""For the whole attempt. A limit on each read would never end a receiver that trickles."""

MAX_BACKOFF_S = 300
MAX_RETRY_AFTER_S = 3600

_READ_BYTES = 64 << 10
_READ_S = 0.25
_ABOUT_THE_RECORD = frozenset({400, 403, 406, 409, 413, 415, 422, 500})


class Failure(NamedTuple):
    reason: str
    """Tarry's own words: nothing that the receiver wrote is kept or shown."""
    status: int | None = None
    retry_after_s: float = 0

    @property
    def is_final(self) -> bool:
        return self.status == 410

    @property
    def may_be_the_records(self) -> bool:
        """A filter that dislikes one track id must not keep back all the alerts after it."""
        return self.status in _ABOUT_THE_RECORD

    def backoff_s(self, failures: int) -> float:
        doubled = min(2.0 ** min(failures - 1, 20), MAX_BACKOFF_S)
        return max(doubled * random.uniform(0.5, 1), self.retry_after_s)


async def attempt(transport: httpx.AsyncBaseTransport, request: httpx.Request) -> Failure | None:
    """A bare transport follows no redirect, keeps no cookie and knows of no proxy."""
    try:
        async with asyncio.timeout(TIMEOUT_S):
            response = await transport.handle_async_request(request)
    except TimeoutError:
        return Failure(f"The receiver did not answer within {TIMEOUT_S} s.")
    except httpx.ConnectError as error:
        return Failure(f"No connection could be made: {error}")
    except httpx.TransportError:
        return Failure("The receiver broke off, or did not answer in HTTP.")
    await _discard(response)
    if response.is_success:
        return None
    status = response.status_code
    hint = " Redirects are not followed." if response.is_redirect else ""
    delay = _retry_after_s(response.headers.get("retry-after", ""))
    return Failure(f"The receiver answered {status}.{hint}", status, min(delay, MAX_RETRY_AFTER_S))


async def _discard(response: httpx.Response) -> None:
    """Reading a short body keeps the connection for the next record. A long one loses it."""
    async with aclosing(response):
        with suppress(TimeoutError, httpx.TransportError):
            async with asyncio.timeout(_READ_S):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > _READ_BYTES:
                        return


def _retry_after_s(text: str) -> float:
    if text.isascii() and text.isdigit():
        return float(text)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(text):
            return mktime_tz(date) - time.time()
    return 0
