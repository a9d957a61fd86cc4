"""Puts a request in the audit trail if it changes something and has not recorded that itself.

So a route is audited from the day that it is written, in the transaction of its change.
"""

from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from fastapi import Request
from sqlalchemy import Connection, Engine, event, func, select
from starlette.concurrency import run_in_threadpool

from tarry.store import changes, jobs

_WITH_BODY = frozenset({"request_training", "request_backtest", "name_cluster"})
"""Any other body may hold a secret, or the id of a person."""


class _Asked(NamedTuple):
    site: str
    operation: str
    settings: dict[str, Any]
    actor: str


_asked: ContextVar[_Asked | None] = ContextVar("asked", default=None)


async def watch(request: Request, actor: str) -> None:
    route, named = request.scope["route"], request.path_params
    # A PUT that is done at once records a new version, and without one it has changed nothing.
    if request.method == "GET" or (request.method == "PUT" and route.status_code != 202):
        return
    settings = {name: value for name, value in named.items() if name in ("job_id", "cluster")}
    if route.name in _WITH_BODY:
        with suppress(ValueError, RecursionError):  # The route will refuse it.
            settings["body"] = await request.json()
    site = named.get("site", changes.NO_SITE)
    if "job_id" in named:
        site = await run_in_threadpool(_site_of, request.app.state.writer.engine, named["job_id"])
    _asked.set(_Asked(site, route.name, settings, actor))


def _site_of(engine: Engine, job_id: str) -> str:
    try:
        job_id = str(UUID(job_id))
    except ValueError:
        return changes.NO_SITE
    with engine.begin() as db:
        job = jobs.get(db, job_id)
    return job.site if job else changes.NO_SITE


@event.listens_for(Engine, "commit")
def _before_commit(db: Connection) -> None:
    asked = _asked.get()
    if asked is None or changes.is_recorded.get():
        return
    if db.scalar(select(func.pg_current_xact_id_if_assigned().is_not(None))):
        # It may not hold its site's lock, and two requests must not draw one version.
        db.execute(select(func.pg_advisory_xact_lock(func.hashtext(asked.site))))
        changes.record(db, asked.site, "request", asked.operation, asked.settings, asked.actor)
