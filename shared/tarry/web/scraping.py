"""`/metrics`, for Prometheus. It shows when each site is busy, so it needs a key for all sites."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import prometheus_client
from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Engine
from starlette.concurrency import run_in_threadpool

from tarry.store import gauges, keys
from tarry.store.database import UNAVAILABLE
from tarry.web.access import Keyring

_TRUSTED_FOR_S = 600
"""No key can be checked without the database. One that scraped this recently may then go on."""
_MOST_TRUSTED = 100

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]


@dataclass
class _Readings(Collector):
    readings: list[gauges.Reading]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        meaning = "Whether the database answered this scrape."
        yield GaugeMetricFamily("tarry_database_up", meaning, value=bool(self.readings))
        for name, meaning, labels, rows in self.readings:
            family = GaugeMetricFamily(f"tarry_{name}", meaning, labels=labels)
            for *values, number in rows:
                family.add_metric(values, number)
            yield family


def create_router(engine: Engine, keyring: Keyring) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    trusted_until: dict[bytes, float] = {}

    @router.get("/metrics")
    async def scrape(request: Request) -> Response:
        is_checked = await admit(request.headers.get("authorization", ""))
        text = await run_in_threadpool(_text, engine if is_checked else None)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)

    async def admit(authorization: str) -> bool:
        """False if the key is only remembered."""
        digest = keys.digest(authorization)
        try:
            caller = await keyring.admit(authorization)
        except UNAVAILABLE:
            if trusted_until.get(digest, 0) < time.monotonic():
                raise
            caller = None
        except HTTPException as refusal:
            if refusal.status_code == 401:
                trusted_until.pop(digest, None)
            raise
        if caller:
            caller.require("read")
            if caller.sites is not None:
                raise HTTPException(403, "This needs a key for all sites.")
        trusted_until.pop(digest, None)  # So that the oldest is always first.
        trusted_until[digest] = time.monotonic() + _TRUSTED_FOR_S
        if len(trusted_until) > _MOST_TRUSTED:
            del trusted_until[next(iter(trusted_until))]
        return caller is not None

    return router


def _text(engine: Engine | None) -> bytes:
    shared = _Readings(_read(engine) if engine else [])
    return prometheus_client.generate_latest() + prometheus_client.generate_latest(shared)


def _read(engine: Engine) -> list[gauges.Reading]:
    try:
        with engine.begin() as db:
            return list(gauges.read(db))
    except UNAVAILABLE:
        return []
