"""Every error is an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tarry.domain.errors import Conflict, NotFound, Refusal, TooLarge
from tarry.domain.settings import explain
from tarry.store.database import UNAVAILABLE

MEDIA_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "1"}

_STATUSES = {NotFound: 404, Conflict: 409, TooLarge: 413}

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    content = msgspec.json.encode({**body, "detail": detail, **more})
    return Response(content, status, headers, MEDIA_TYPE)


def answer(error: Exception) -> Response:
    match error:
        case HTTPException(status_code=400, __cause__=ValueError() | RecursionError()):
            return problem(422, "body: is not UTF-8, or is too deeply nested, or has a huge number")
        case HTTPException(status_code=400, __cause__=cause) if isinstance(cause, UNAVAILABLE):
            return answer(cause)  # FastAPI blames the body for all that fails while it is read.
        case RequestValidationError(body=bytes()):
            return problem(415, "Send the body as JSON, with `Content-Type: application/json`.")
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            errors = explain([_in_request(each) for each in error.errors()[:100]])
            detail = "; ".join(f"{field}: {reason}" for field, reason in errors)
            return problem(422, detail, errors=[each._asdict() for each in errors])
        case Refusal():
            kinds = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
            return problem(next(kinds, 422), str(error))
        case ClientDisconnect():
            return problem(400, "The body broke off.")
        case _ if isinstance(error, UNAVAILABLE):
            logger.warning("The database is unavailable: %s", str(error).partition("\n")[0])
            return problem(503, "The database is unavailable. Send the request again.", RETRY_SOON)
    raise error


def _in_request(error: Mapping[str, Any]) -> Mapping[str, Any]:
    if error["type"] == "json_invalid":
        cause = f"{error['ctx']['error']}, at character {error['loc'][-1]}"
        return {**error, "loc": ["body"], "msg": f"is not valid JSON: {cause}"}
    where = error["loc"]
    return {**error, "loc": where[1:] or where} if where[0] in ("body", "query", "path") else error


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return answer(error)

    for kind in (HTTPException, RequestValidationError, Refusal, ClientDisconnect, *UNAVAILABLE):
        app.add_exception_handler(kind, handle)
