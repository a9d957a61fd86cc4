"""Who is calling, and what they may do."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Engine
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from tarry.store import keys

Scope = Literal["ingest", "read", "triage", "admin"]

_REMEMBERED_S = 2.0
"""So a key that is revoked through another process stops working this soon."""


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: frozenset[str]
    sites: tuple[str, ...] | None
    """None for all."""
    source: str | None

    def require(self, scope: Scope, site: str | None = None) -> None:
        if self.scopes.isdisjoint((scope, "admin")):
            raise HTTPException(403, f"This needs a key with the scope {scope}.")
        if site is not None and not self.reaches(site):
            raise HTTPException(403, "This key is not for that site.")

    def reaches(self, site: str) -> bool:
        return self.sites is None or site in self.sites


class Keyring:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._callers: dict[bytes, tuple[float, Caller]] = {}
        self._asking: dict[bytes, asyncio.Task[Caller | None]] = {}

    async def caller(self, authorization: str) -> Caller:
        if key := _key_in(authorization):
            digest = keys.digest(key)
            expires, caller = self._callers.get(digest, (0.0, None))
            if expires < time.monotonic():
                caller = await asyncio.shield(self._asking.get(digest) or self._ask(digest))
            if caller:
                return caller
        detail = "Send a valid key, as `Authorization: Bearer KEY` or as a Basic password."
        # Asked for Basic, a browser would prompt for the key and then send it unbidden.
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _ask(self, digest: bytes) -> asyncio.Task[Caller | None]:
        """All of a key's connections find it expired at once, and share one question."""
        task = self._asking[digest] = asyncio.create_task(run_in_threadpool(self._look_up, digest))
        task.add_done_callback(lambda _: self._asking.pop(digest))
        return task

    def forget(self) -> None:
        self._callers.clear()

    def _look_up(self, digest: bytes) -> Caller | None:
        with self._engine.begin() as db:
            row = keys.by_digest(db, digest)
        if row is None:
            return None
        sites = None if row.sites is None else tuple(row.sites)
        caller = Caller(row.name, frozenset(row.scopes), sites, row.source)
        self._callers[digest] = (time.monotonic() + _REMEMBERED_S, caller)
        return caller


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
        return caller

    return check


Ingester = Annotated[Caller, Depends(_with_scope("ingest"))]
Reader = Annotated[Caller, Depends(_with_scope("read"))]
Operator = Annotated[Caller, Depends(_with_scope("triage"))]
Admin = Annotated[Caller, Depends(_with_scope("admin"))]
