"""A camera posts to one URL all day, and checking that costs more than storing a frame."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from tarry.web.access import Caller, ingester

_URLS = 2000
_LONGEST_QUERY = 200


class CheckedOnce(APIRoute):
    """For an endpoint that takes `site`, `options`, `caller` and `request`.

    FastAPI makes the first two of a URL when it is first seen. The caller is checked each time.
    """

    def __init__(self, path: str, endpoint: Callable[..., Awaitable[Response]], **rest: Any):
        self._checked: dict[tuple[str, bytes], tuple[str, object]] = {}
        self._endpoint = endpoint

        @wraps(endpoint)
        async def noting(site: str, options: object, caller: Caller, request: Request) -> Response:
            if len(self._checked) >= _URLS:
                self._checked.clear()
            if len(request.scope["query_string"]) <= _LONGEST_QUERY:
                self._checked[_url(request)] = site, options
            return await endpoint(site, options, caller, request)

        super().__init__(path, noting, **rest)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        checking = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if checked := self._checked.get(_url(request)):
                return await self._endpoint(*checked, await ingester(request), request)
            return await checking(request)

        return handle


def _url(request: Request) -> tuple[str, bytes]:
    return request.scope["path"], request.scope["query_string"]
