"""The console service."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.web.app import Service

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses to turn any string into markup, whatever a script asks of it.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)

_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # Checked at each use, so that an upgrade never leaves a browser with modules of two versions.
    "Cache-Control": "no-cache",
}

_files = StaticFiles(directory=Path(__file__).with_name("static"))

pages = APIRouter(include_in_schema=False)


@pages.api_route("/", methods=["GET", "HEAD"])
async def console(request: Request) -> Response:
    return await asset("index.html", request)


@pages.api_route("/docs", methods=["GET", "HEAD"])
async def reference(request: Request) -> Response:
    return await asset("reference.html", request)


@pages.api_route("/console/{path:path}", methods=["GET", "HEAD"])
async def asset(path: str, request: Request) -> Response:
    response = await _files.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response


def service(writer: Writer, environment: Environment) -> Service:
    return Service([], pages=[pages])
