"""The feed that SIEMs pull."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from tarry.domain.errors import Invalid
from tarry.domain.settings import Slug
from tarry.domain.times import from_datetime
from tarry.web.access import Reader
from tarry.web.paging import Number, Page, Paged
from tarry.web.parameters import Since, Sites, TimeOrUtc
from tarry.web.problems import RETRY_SOON
from tarry.web.records import RecordView
from tarry_alerting.bell import Bell, wait_for
from tarry_alerting.formats import FormatName
from tarry_alerting.pulls import Answer, Pull, Shape, answer

MAX_WAIT_S = 60
MAX_WAITERS = 1000
"""In one process. Each takes some of the room at the gate, which cameras need too."""

_CHECK_KEY_EVERY_S = 1
_KEPT_IN_LINK = ("site", "format", "shape", "until", "limit", "wait")


class FeedPage(Page[RecordView | dict[str, Any] | str]):
    next_cursor: str = Field(description="Never null: an empty page repeats it.")


def links_base(public_url: str | None, request: Request) -> str:
    return public_url or str(request.base_url).rstrip("/")


def create_router(bell: Bell, public_url: str | None) -> APIRouter:
    router = APIRouter(tags=["alerts"], lifespan=bell.listening)

    async def asked(
        caller: Reader,
        paging: Paged,
        request: Request,
        site: Slug | None = None,
        format: FormatName = "json",
        shape: Annotated[Shape, Query(description="An envelope, a bare array, or lines.")] = "page",
        since: Annotated[
            Since | None, Query(description="On `stored_at`, or `now`. `after` wins.")
        ] = None,
        until: Annotated[TimeOrUtc | None, Query(description="On `stored_at`. Exclusive.")] = None,
    ) -> Pull:
        caller.require("read", site)
        after = paging.after(Number)
        start = from_datetime(since) if since and after is None else None
        end = from_datetime(until) if until else None
        if start is not None and end is not None and start > end:
            raise Invalid("since: it is later than `until`.")
        base = links_base(public_url, request)
        return Pull(site, caller.sites, after, start, end, paging.limit, format, shape, base)

    @router.get("/alerts/feed", response_model=FeedPage)
    async def read_feed(
        pull: Annotated[Pull, Depends(asked)],
        sites: Sites,
        request: Request,
        wait: Annotated[
            float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait if there is nothing.")
        ] = 0,
    ) -> Response:
        """Every change to every alert, in the order of commit. A cursor skips and repeats none."""
        if wait and pull.until is None:
            found = await awaited(pull, partial(answer, sites), wait, request)
        else:
            found = await run_in_threadpool(answer, sites, pull)
        headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        if found.has_more or pull.until is None:
            kept = {name: request.query_params.get(name) for name in _KEPT_IN_LINK}
            query = urlencode({"after": found.cursor, **{k: v for k, v in kept.items() if v}})
            headers["Link"] = f'<{pull.base}/v1/alerts/feed?{query}>; rel="next"'
        return Response(found.body, 200, headers, found.media_type)

    async def awaited(
        pull: Pull, read: Callable[[Pull], Answer], seconds: float, request: Request
    ) -> Answer:
        deadline = time.monotonic() + seconds
        with bell.hearing(pull.sites) as rung:
            found = await run_in_threadpool(read, pull)
            if not found.is_empty:
                return found
            if bell.waiters > MAX_WAITERS:
                raise HTTPException(429, "Too many are waiting for the feed.", RETRY_SOON)
            pull = pull._replace(after=found.last_id, since=None)
            gone = asyncio.create_task(_until_gone(request))
            gone.add_done_callback(lambda _: rung.set())
            try:
                while found.is_empty and (left := deadline - time.monotonic()) > 0:
                    if not bell.stopping:
                        await wait_for(rung, min(left, _CHECK_KEY_EVERY_S))
                    if gone.done() or bell.stopping:
                        break
                    await request.app.state.keyring.check(request.headers["authorization"])
                    if rung.is_set():
                        rung.clear()
                        found = await bell.once(pull, partial(read, pull))
            finally:
                gone.cancel()
        return found

    return router


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
