"""Checks a request's key and size before any of its body is read, and bounds what is in memory."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tarry.domain.limits import MAX_BODY_BYTES
from tarry.store.database import UNAVAILABLE
from tarry.web import swelling
from tarry.web.access import Keyring, refuse_forgery
from tarry.web.encodings import Unpacker, is_gzipped, without_encoding
from tarry.web.problems import RETRY_SOON, answer

MAX_BYTES_IN_FLIGHT = 48 << 20
MAX_PAUSE_S = 30.0
"""Within a body. A camera that lost power mid-request would otherwise hold its room for ever."""

_CHECK_AGAIN_S = 1.0
_BYTES_A_REQUEST = 16 << 10
"""What even an empty request is taken to cost, so that their number is bounded too."""

_TOO_LARGE = f"The body is larger than {MAX_BODY_BYTES >> 20} MiB, once unpacked. Send it in parts."
_STALLED = "The body stopped arriving. Send the request again."
_BUSY = "Too many requests are waiting. Send this one again."


class Gate:
    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app, self._keyring = app, keyring
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        authorization, began = headers.get("authorization", ""), time.monotonic()
        held = received = 0
        parts: list[bytes] = []
        more_body = True
        unpacker: Unpacker | None = None

        def hold(size: int) -> None:
            nonlocal held
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            if (more := size + _BYTES_A_REQUEST - held) > 0:
                if self._in_flight + more > MAX_BYTES_IN_FLIGHT:
                    raise HTTPException(429, _BUSY, RETRY_SOON)
                self._in_flight += more
                held += more

        async def counted() -> Message:
            nonlocal received, more_body
            try:
                async with asyncio.timeout(MAX_PAUSE_S if more_body else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, _STALLED, {"Connection": "close"}) from None
            more_body = message.get("more_body", False)
            received += len(message.get("body", b""))
            hold(received)
            if unpacker:
                message = {**message, "body": await unpacked(unpacker, message.get("body", b""))}
            if message["type"] == "http.request":
                parts.append(message["body"])
                if not more_body:
                    media_type = headers.get("content-type", "application/json")
                    swelling.check(scope["path"], media_type, parts)
                    parts.clear()
                    await check_again()
            return message

        async def check_again() -> None:
            """Or a slow upload or download would outlast its key."""
            if time.monotonic() - began > _CHECK_AGAIN_S:
                await self._keyring.check(authorization)

        async def checked(message: Message) -> None:
            if message.get("more_body"):
                await check_again()
            await send(message)

        async def unpacked(unpacker: Unpacker, packed: bytes) -> bytes:
            pieces = []
            for piece in unpacker.unpack(packed, is_last=not more_body):
                hold(unpacker.size)
                pieces.append(piece)
                await asyncio.sleep(0)  # A few bytes can be much work, and others are waiting.
            return b"".join(pieces)

        try:
            try:
                scope["user"] = await self._keyring.admit(authorization)
                refuse_forgery(scope["method"], headers)
                hold(int(headers.get("content-length", 0)))
                if is_gzipped(headers):
                    unpacker, scope["headers"] = Unpacker(), without_encoding(headers)
            except (HTTPException, *UNAVAILABLE) as refusal:
                return await answer(refusal)(scope, receive, send)
            await self._app(scope, counted, checked if scope["method"] == "GET" else send)
        finally:
            self._in_flight -= held
