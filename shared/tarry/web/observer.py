"""Gives each request an id, counts and times it, and logs it if it went wrong."""

import asyncio
import logging
import random
import re
from functools import cache
from http import HTTPMethod
from time import perf_counter

from fastapi import Response
from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tarry import logs
from tarry.web.problems import RETRY_SOON, problem

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_REQUESTS = Counter("tarry_requests", "Requests answered.", ["method", "route", "status"])
_DURATIONS = Histogram(
    "tarry_request_seconds", "Until the answer's last byte.", ["method", "route"], buckets=SECONDS
)
_OPEN = Gauge("tarry_requests_open", "Requests under way, waits for the feed included.")

_HEADER = b"x-request-id"
_SANE_ID = re.compile(rb"[\w.:=-]{1,100}")
_METHODS = frozenset(each.value for each in HTTPMethod)

logger = logging.getLogger(__name__)


class Observer:
    """It is on the path of every position, so a request that goes well costs a few microseconds."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._open = app, 0
        _OPEN.set_function(lambda: self._open)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, id_ = perf_counter(), 0, _request_id(scope)

        async def marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, id_)]
            await send(message)

        # Each request is a task with a context of its own, which its threads inherit.
        logs.request_id.set(id_.decode())
        self._open += 1
        fault = None
        try:
            await self._app(scope, receive, marked)
        except asyncio.CancelledError:
            if not status:
                await _stopping()(scope, receive, marked)
            raise
        except Exception as error:
            if status:
                raise  # Only a broken connection can tell the client that the answer is not whole.
            await _failed()(scope, receive, marked)
            fault = error
        finally:
            self._open -= 1
            _note(scope, status, perf_counter() - started, fault)
            fault = None  # Or it and this frame would keep each other, and the body, in memory.


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _SANE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)


def _failed() -> Response:
    detail = "Tarry failed on this request. Its log has the cause, under this request_id."
    return problem(500, detail, {"Connection": "close"}, request_id=logs.request_id.get())


def _stopping() -> Response:
    return problem(503, "The service is stopping. Send the request again.", RETRY_SOON)


def _note(scope: Scope, status: int, seconds: float, fault: Exception | None) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = _template(scope)
    requests, durations = _series(method, route, status)
    requests.inc()
    durations.observe(seconds)
    level = logging.ERROR if fault else logging.INFO if status >= 400 else logging.DEBUG
    if logger.isEnabledFor(level):
        fields = {
            "method": method,
            "route": route,
            "status": status,
            "seconds": round(seconds, 4),
            "site": scope.get("path_params", {}).get("site", "")[:100] or None,
            "key_name": getattr(scope.get("user"), "name", None),
            "client": (scope.get("client") or [None])[0],
        }
        said = "A request failed." if fault else "A request was answered."
        logger.log(level, said, exc_info=fault, extra={"fields": fields})


def _template(scope: Scope) -> str:
    """Never the path itself, which is anyone's to choose and may name a track."""
    if (route := scope.get("route")) is None:
        return "none"
    path: str = route.path
    # A route does not know the prefix under which its router was included.
    return f"/v1{path}" if scope["path"].startswith("/v1/") else path


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(method, route, status), _DURATIONS.labels(method, route)
