"""Who is calling, and what they may do."""

import asyncio
import base64
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Engine, Row
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from tarry.domain.times import Micros
from tarry.store import keys
from tarry.web import trail
from tarry.web.problems import RETRY_SOON

Scope = Literal["ingest", "read", "triage", "admin"]

_REMEMBERED_S = 2.0
"""So a key that has expired, or is revoked through another process, stops working this soon."""

_KEYS_A_QUESTION = 5000
_PAUSE_AFTER_A_BAD_KEY_S = 0.01

_NO_KEY = (
    "Send a key that is valid and has not expired, "
    "as `Authorization: Bearer KEY` or as a Basic password."
)


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: frozenset[str]
    sites: tuple[str, ...] | None
    """None for all."""
    source: str | None
    key_id: int
    rate: int
    expires_at: Micros | None

    def require(self, scope: Scope, site: str | None = None) -> None:
        if self.scopes.isdisjoint((scope, "admin")):
            raise HTTPException(403, f"This needs a key with the scope {scope}.")
        if site is not None and not self.reaches(site):
            raise HTTPException(403, "This key is not for that site.")

    def reaches(self, site: str) -> bool:
        return self.sites is None or site in self.sites


@dataclass(slots=True)
class _Known:
    caller: Caller
    trusted_until: float = 0
    allowance: float = math.inf
    """The requests that it may make at once. It fills at the key's rate, up to a second's worth."""
    filled_at: float = 0


class Keyring:
    """It asks about all waiting keys at once, so a flood of bad ones takes one connection."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[bytes, _Known] = {}
        self._waiting: dict[bytes, asyncio.Future[_Known | Exception | None]] = {}
        self._asking: asyncio.Task[None] | None = None

    async def admit(self, authorization: str) -> Caller:
        """Count one request against the key's rate."""
        known = await self.check(authorization)
        now, rate = time.monotonic(), known.caller.rate
        known.allowance = min(rate, known.allowance + (now - known.filled_at) * rate)
        known.filled_at = now
        if known.allowance < 1:
            raise HTTPException(429, f"This key may make {rate:,} requests a second.", RETRY_SOON)
        known.allowance -= 1
        return known.caller

    async def check(self, authorization: str) -> _Known:
        """Refuse a key that does not work, or no longer does."""
        if key := _key_in(authorization):
            digest = keys.digest(key)
            known = self._known.get(digest)
            if known and known.trusted_until > time.monotonic():
                return known
            answer = await asyncio.shield(self._ask(digest))
            if isinstance(answer, Exception):
                raise answer
            if answer:
                return answer
        # Asked for Basic, a browser would prompt for the key and then send it unbidden.
        raise HTTPException(401, _NO_KEY, {"WWW-Authenticate": "Bearer"})

    def forget(self) -> None:
        for known in self._known.values():
            known.trusted_until = 0

    def _ask(self, digest: bytes) -> asyncio.Future[_Known | Exception | None]:
        if digest not in self._waiting:
            self._waiting[digest] = asyncio.get_running_loop().create_future()
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(self._answer_all())
        return self._waiting[digest]

    async def _answer_all(self) -> None:
        while digests := list(islice(self._waiting, _KEYS_A_QUESTION)):
            try:
                found = await run_in_threadpool(self._look_up, digests)
            except Exception as error:
                while self._waiting:  # Also those who came since, who would wait twice as long.
                    self._waiting.popitem()[1].set_result(error)
                return
            for digest in digests:
                self._waiting.pop(digest).set_result(self._remember(digest, found.get(digest)))
            if len(found) < len(digests):
                await asyncio.sleep(_PAUSE_AFTER_A_BAD_KEY_S)

    def _look_up(self, digests: list[bytes]) -> dict[bytes, Row[Any]]:
        with self._engine.begin() as db:
            return {row.digest: row for row in keys.working(db, digests)}

    def _remember(self, digest: bytes, row: Row[Any] | None) -> _Known | None:
        if row is None:
            self._known.pop(digest, None)
            return None
        scopes, sites = frozenset(row.scopes), None if row.sites is None else tuple(row.sites)
        caller = Caller(row.name, scopes, sites, row.source, row.id, row.rate, row.expires_at)
        known = self._known.setdefault(digest, _Known(caller))
        known.caller, known.trusted_until = caller, time.monotonic() + _REMEMBERED_S
        return known


def _key_in(authorization: str) -> str | None:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2].decode()
    return None


def refuse_forgery(method: str, headers: Headers) -> None:
    """A browser adds a Basic password that it remembers to any page's request, but never a Bearer.

    It also marks each request that could change something, and no page can take the mark off.
    """
    is_basic = headers.get("authorization", "").lower().startswith("basic ")
    if is_basic and method not in ("GET", "HEAD") and {"origin", "sec-fetch-site"} & set(headers):
        raise HTTPException(403, "From a browser, send the key as `Authorization: Bearer KEY`.")


def _with_scope(scope: Scope) -> Callable[[Request], Awaitable[Caller]]:
    """A route that has a `{site}` in its path is also held to the key's sites."""

    async def check(request: Request) -> Caller:
        caller: Caller = request.scope["user"]
        caller.require(scope, request.path_params.get("site"))
        if scope in ("triage", "admin"):
            await trail.watch(request, caller.name)
        return caller

    return check


ingester = _with_scope("ingest")

Ingester = Annotated[Caller, Depends(ingester)]
Reader = Annotated[Caller, Depends(_with_scope("read"))]
Operator = Annotated[Caller, Depends(_with_scope("triage"))]
Admin = Annotated[Caller, Depends(_with_scope("admin"))]
