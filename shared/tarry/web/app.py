"""One HTTP application from any choice of services."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException
from fastapi.openapi.utils import get_openapi

from tarry.domain.errors import Conflict
from tarry.projection.writer import Writer
from tarry.store import schema
from tarry.store.database import UNAVAILABLE
from tarry.web import identity, problems, scraping
from tarry.web.access import Keyring
from tarry.web.gate import Gate
from tarry.web.observer import Observer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    """Done over and over for as long as the service runs, in any number of copies."""

    do: Callable[[], object]
    pause_s: float


@dataclass(frozen=True)
class Service:
    routers: Sequence[APIRouter]
    chores: Sequence[Chore] = ()
    check: Callable[[], None] | None = None
    """Raises an `HTTPException` unless all that the service needs beyond the database works."""
    pages: Sequence[APIRouter] = ()
    """Served outside the API, and to anyone."""


def create_app(writer: Writer, services: Sequence[Service]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(_keep_doing(c)) for each in services for c in each.chores]
        yield
        for task in tasks:
            task.cancel()

    app = FastAPI(
        title="Tarry",
        version=version("tarry"),
        summary="Learns how people use a place, and alerts when behaviour departs from it.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.writer, app.state.keyring = writer, Keyring(writer.engine)
    app.add_middleware(Gate, keyring=app.state.keyring)
    app.add_middleware(Observer)  # The last is outermost, so it sees the gate's refusals too.
    problems.install(app)
    app.include_router(identity.router, prefix="/v1")
    for service in services:
        for router in service.routers:
            app.include_router(router, prefix="/v1")
        for router in service.pages:
            app.include_router(router)

    app.include_router(scraping.create_router(writer.engine, app.state.keyring))

    @app.get("/healthz", tags=["health"])
    async def alive() -> dict[str, str]:
        """The process answers."""
        return {"status": "alive"}

    @app.get("/readyz", tags=["health"])
    def ready() -> dict[str, str]:
        """The database answers with the right schema. For training, a worker answers too."""
        try:
            schema.check(writer.engine)
        except Conflict as mismatch:
            raise HTTPException(503, str(mismatch), problems.RETRY_SOON) from None
        for service in services:
            if service.check:
                service.check()
        return {"status": "ready"}

    app.openapi = partial(_specification, app)  # type: ignore[method-assign]
    return app


async def _keep_doing(chore: Chore) -> None:
    while True:
        try:
            await asyncio.to_thread(chore.do)
        except UNAVAILABLE:
            await asyncio.sleep(0.5)
        except Exception:
            logger.exception("A chore failed, and will be tried again.")
            await asyncio.sleep(1)
        await asyncio.sleep(chore.pause_s)


def _specification(app: FastAPI) -> dict[str, Any]:
    """FastAPI's own, with the keys that the gate asks for and the errors that are really sent."""
    specification = get_openapi(
        title=app.title,
        version=app.version,
        summary=app.summary,
        routes=app.routes,
        separate_input_output_schemas=False,
    )
    components = specification["components"]
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer"},
        "key_as_password": {
            "type": "http",
            "scheme": "basic",
            "description": "For devices that cannot send a bearer token. Any user name will do.",
        },
    }
    either: list[Any] = [{name: []} for name in components["securitySchemes"]]
    components["schemas"]["Problem"] = problems.Problem.model_json_schema()
    for name in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(name, None)
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in specification["paths"].items():
        for operation in operations.values():
            operation["security"] = either if path.startswith("/v1/") else []
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "A problem.", "content": problem}
    return specification
