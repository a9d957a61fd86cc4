"""The two routes by which events come in."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from tarry.projection.events import take_events
from tarry.projection.positions import take_positions
from tarry.projection.receipts import Delivery
from tarry.projection.writer import Writer
from tarry.web.access import Caller, Ingester
from tarry.web.parameters import SlugInPath
from tarry_ingestion.formats import (
    EVENTS,
    POSITIONS,
    Decoded,
    Layout,
    Reading,
    UnsupportedFormat,
    decode,
)
from tarry_ingestion.grouping import Grouper, Take
from tarry_ingestion.posting import Posting, reply
from tarry_ingestion.specification import EVENTS_BODY, POSITIONS_BODY, ReceiptView

_QUICK_BYTES = 1 << 20
"""JSON up to this size is decoded in less time than other requests would notice."""


class Options(Posting):
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="For CSV: 03/04/2026.")
    decimal_mark: Literal["point", "comma"] | None = Field(None, description="For CSV: 1,234.")


def create_router(writer: Writer, grouper: Grouper) -> APIRouter:
    router = APIRouter(prefix="/sites/{site}", tags=["ingestion"])
    documented: dict[str, Any] = {"response_model": ReceiptView}

    @router.post("/positions", openapi_extra=POSITIONS_BODY, **documented)
    async def post_positions(
        site: SlugInPath, options: Annotated[Options, Query()], caller: Ingester, request: Request
    ) -> Response:
        """A 200 means that they are durable, and that every later read shows their effects."""
        return await ingest(site, options, caller, request, POSITIONS, take_positions)

    @router.post("/events", openapi_extra=EVENTS_BODY, **documented)
    async def post_events(
        site: SlugInPath, options: Annotated[Options, Query()], caller: Ingester, request: Request
    ) -> Response:
        """Zone events, from card readers and movement detectors."""
        return await ingest(site, options, caller, request, EVENTS, take_events)

    async def ingest(
        site: str, options: Options, caller: Caller, request: Request, layout: Layout, take: Take
    ) -> Response:
        source = options.source_for(caller)
        decoded = await read(site, options, request, layout)
        receipt = await grouper.submit(site, take, options.history, Delivery(source, decoded.rows))
        return reply(receipt, decoded.rejected)

    async def read(site: str, options: Options, request: Request, layout: Layout) -> Decoded:
        body = await request.body()
        media_type = request.headers.get("content-type", "application/json")

        def decoded(timezone: str) -> Decoded:
            reading = Reading(timezone, options.date_order, options.decimal_mark)
            try:
                return decode(body, media_type, layout, reading)
            except UnsupportedFormat as unsupported:
                raise HTTPException(415, str(unsupported)) from None

        if "json" in media_type and len(body) <= _QUICK_BYTES:
            return decoded("UTC")  # Its times carry their offsets.
        return await run_in_threadpool(lambda: decoded(writer.current(site).settings.timezone))

    return router
