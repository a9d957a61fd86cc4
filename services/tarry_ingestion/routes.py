"""The two routes by which events come in."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from tarry.projection.events import take_events
from tarry.projection.positions import take_positions
from tarry.projection.receipts import Delivery, Receipt
from tarry.projection.writer import Writer
from tarry.web.access import Caller, Ingester
from tarry.web.parameters import SlugInPath
from tarry_ingestion import row_sources
from tarry_ingestion.formats import (
    EVENTS,
    POSITIONS,
    Decoded,
    Layout,
    ReadingOptions,
    UnsupportedFormat,
    decode,
    together,
)
from tarry_ingestion.grouping import Grouper, Take
from tarry_ingestion.posting import Posting, reply
from tarry_ingestion.repeats import CheckedOnce
from tarry_ingestion.specification import EVENTS_BODY, POSITIONS_BODY, ReceiptView

_QUICK_BYTES = 1 << 20
"""JSON up to this size is decoded in less time than other requests would notice."""


_HEAD_BYTES = 2048
_SOURCE_FIELD = re.compile(rb'"(?:source|camera|camera_id)"\s*:')
_SWIPE_FIELD = re.compile(rb'"(?:reader|door|result)"\s*:')
_FOR_TABLES = tuple(ReadingOptions.model_fields)


class Options(Posting, ReadingOptions):
    pass


def create_router(writer: Writer, grouper: Grouper) -> APIRouter:
    router = APIRouter(prefix="/sites/{site}", tags=["ingestion"], route_class=CheckedOnce)
    documented: dict[str, Any] = {"response_model": ReceiptView}
    gathering = {layout.name: together.Together(layout) for layout in (POSITIONS, EVENTS)}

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
        rows = decoded.rows
        if "source" not in rows.columns or rows.is_empty():
            receipt = await grouper.submit(site, take, options.history, Delivery(source, rows))
            return reply(receipt, decoded.rejected)

        deliveries = await run_in_threadpool(row_sources.split, writer, site, rows, source)
        for delivery in deliveries:
            options.model_copy(update={"source": delivery.source}).source_for(caller)
        receipts = await asyncio.gather(
            *(grouper.submit(site, take, options.history, each) for each in deliveries)
        )
        total = Receipt(
            sum(each.accepted for each in receipts),
            sum(each.duplicates for each in receipts),
            [rejection for each in receipts for rejection in each.rejected],
        )
        return reply(total, decoded.rejected)

    async def read(site: str, options: Options, request: Request, layout: Layout) -> Decoded:
        body = await request.body()
        media_type = request.headers.get("content-type", "application/json")
        as_table = _is_foreign(body, layout, options)
        is_small = media_type == together.MEDIA_TYPE and len(body) <= together.SMALL_BYTES
        if is_small and not as_table:
            found = await gathering[layout.name].decode(body, linger=grouper.is_writing(site))
            if found:
                return found

        def decoded(timezone: str) -> Decoded:
            reading = options.reading(timezone, json_as_table=as_table)
            try:
                return decode(body, media_type, layout, reading)
            except UnsupportedFormat as unsupported:
                raise HTTPException(415, str(unsupported)) from None

        if "json" in media_type and not as_table and len(body) <= _QUICK_BYTES:
            return decoded("UTC")  # Its times carry their offsets.
        return await run_in_threadpool(lambda: decoded(writer.current(site).settings.timezone))

    return router


def _is_foreign(body: bytes, layout: Layout, options: Options) -> bool:
    """Whether JSON is to be read as a table, and not as Tarry's own."""
    head = body[:_HEAD_BYTES]
    if any(getattr(options, name) for name in _FOR_TABLES):
        return True
    if not options.source and _SOURCE_FIELD.search(head):
        return True
    if layout is EVENTS and _SWIPE_FIELD.search(body):
        return True
    own = sum(f'"{name}"'.encode() in head for name in {"track", *layout.required})
    # With one field missing it is Tarry's own, and each row is told what it lacks.
    return own < len({"track", *layout.required}) - 1 and b'":' in head
