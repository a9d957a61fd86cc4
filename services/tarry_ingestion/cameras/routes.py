"""A route for each camera format."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from tarry.domain.errors import Conflict
from tarry.domain.rejections import Rejection
from tarry.projection.positions import take_positions
from tarry.projection.receipts import Delivery, Receipt
from tarry.web.access import Ingester
from tarry.web.parameters import SlugInPath
from tarry_ingestion.cameras import FORMATS
from tarry_ingestion.cameras.decoding import decode
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.grouping import Grouper
from tarry_ingestion.posting import reply
from tarry_ingestion.repeats import CheckedOnce
from tarry_ingestion.specification import ReceiptView

_QUICK_BYTES = 64 << 10
"""A body up to this size is decoded in less time than other requests would notice."""


def create_router(grouper: Grouper) -> APIRouter:
    router = APIRouter(
        prefix="/sites/{site}/positions", tags=["ingestion"], route_class=CheckedOnce
    )
    for format_ in FORMATS.values():
        _add_route(router, grouper, format_)
    return router


def _add_route(router: APIRouter, grouper: Grouper, format_: Format) -> None:
    @router.post(
        f"/{format_.name}",
        name=f"post_{format_.name}",
        summary=f"Post {format_.title}",
        response_model=ReceiptView,
        openapi_extra=_specification(format_),
    )
    async def post(
        site: SlugInPath, options: Annotated[Options, Query()], caller: Ingester, request: Request
    ) -> Response:
        """One message, an array of them, or one after another. The receipt counts positions."""
        source = options.source_for(caller)
        body = await request.body()
        asked = (format_, body, options, source if options.source or caller.source else None)
        is_quick = len(body) <= _QUICK_BYTES
        decoded = decode(*asked) if is_quick else await run_in_threadpool(decode, *asked)
        answers = await asyncio.gather(
            *(
                grouper.submit(site, take_positions, options.history, delivery)
                for delivery in decoded.deliveries
            ),
            return_exceptions=True,
        )
        receipt = _together(decoded.deliveries, answers)
        if "handling=strict" in request.headers.get("prefer", ""):
            _refuse_conflicts(answers)
        return reply(receipt, decoded.rejected)


def _refuse_conflicts(answers: list[Receipt | BaseException]) -> None:
    """For a sender that will post the body again, once its cameras are set up."""
    if reasons := sorted(str(answer) for answer in answers if isinstance(answer, Conflict)):
        raise Conflict(" ".join(reasons[:5]))


def _together(deliveries: list[Delivery], answers: list[Receipt | BaseException]) -> Receipt:
    """A camera that is not set up costs only its own rows, unless no other was taken."""
    total = Receipt()
    any_taken = any(isinstance(answer, Receipt) for answer in answers)
    for delivery, answer in zip(deliveries, answers, strict=True):
        if isinstance(answer, Receipt):
            total.accepted += answer.accepted
            total.duplicates += answer.duplicates
            total.rejected += answer.rejected
        elif isinstance(answer, Conflict) and any_taken:
            reason = str(answer)
            total.rejected += [Rejection(row, reason) for row in delivery.rows.get_column("row")]
        else:
            raise answer
    return total


def _specification(format_: Format) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for name, (media_type, example) in format_.examples.items():
        # The schemas' own examples are heartbeats, which need no calibration.
        schema = (
            {"type": "string", "examples": [""]}
            if isinstance(example, str)
            else {"type": ["object", "array"], "items": {"type": "object"}, "examples": [[]]}
        )
        described = content.setdefault(media_type, {"schema": schema, "examples": {}})
        described["examples"][name] = {"value": example}
    return {"requestBody": {"content": content}}
