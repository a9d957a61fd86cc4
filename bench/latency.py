"""From sending a position to its alert reaching a long-polling client, on a busy site."""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
import polars as pl
import uvloop

from bench import load, scene, sites
from bench.ingestion import BATCH, CAMERAS, FRAME, Connections, Ingestion, Row
from bench.load import Connection
from bench.scene import Request

_SECONDS = 40
_PROBES_A_SECOND = 11
"""Few enough to add little to the load, and out of step with the cameras."""
_GATE_MS = 120
"""The p99 that NVIDIA's VSS analytics holds its zone events to."""


def rows(ingestion: Ingestion) -> Iterator[Row]:
    rate = ingestion.small_rate / 2
    yield _row(ingestion, ingestion.small(int(rate * _SECONDS / (CAMERAS * FRAME))), rate)
    ingestion.bench.await_timeouts()
    rate = ingestion.orderly_rate / 2
    yield _row(ingestion, ingestion.large(int(rate * _SECONDS / BATCH)), rate)


def _row(ingestion: Ingestion, crowd: Connections, rate: float) -> Row:
    count = _SECONDS * _PROBES_A_SECOND
    # The intruders keep pace with the crowd's own times.
    first, last = (json.loads(crowd[0][end].body)[end]["time"] for end in (0, -1))
    span = [datetime.fromisoformat(each).timestamp() * 1e6 for each in (first, last)]
    times = np.linspace(span[0], span[1], count).astype(np.int64)
    intruders = pl.DataFrame({"track": np.arange(count).astype(str), "time": times})
    # Far enough apart not to be taken for one person with a new id.
    y, x = np.divmod(np.arange(count) % 200 * 2.0, 80)
    probes = list(scene.requests(intruders.with_columns(x=x, y=2 * y - 19), 1, "vault"))

    ingestion.bench.db.execute("CHECKPOINT")
    delays = uvloop.run(asyncio.wait_for(_measure(ingestion, crowd, probes), 120))
    ingestion.recount()
    median, p99 = 1000 * np.quantile(delays, [0.5, 0.99])
    beside = f"{rate:,.0f} positions a second, {crowd[0][0].rows:,} a request"
    work = f"Position to long-polling client, p99, beside {beside}"
    ours = f"{p99:.0f} ms (median {median:.0f})"
    return Row(work, ours, f"{_GATE_MS} ms, NVIDIA's published gate", f"{p99 / _GATE_MS:.2f}")


async def _measure(
    ingestion: Ingestion, crowd: Connections, probes: Sequence[Request]
) -> list[float]:
    stack = ingestion.bench.stack
    sent: dict[str, float] = {}
    arrived: dict[str, float] = {}

    async def post(requests: Sequence[Request], offset: float, probing: bool = False) -> None:
        async with load.connected(stack.port, stack.admin_key) as connection:
            for number, request in enumerate(requests):
                due = began + (number + offset) * _SECONDS / len(requests)
                await asyncio.sleep(max(due - time.perf_counter(), 0))
                if probing:
                    sent[str(number)] = time.perf_counter()
                await connection.post(sites.SITE, request)

    async def poll(connection: Connection, cursor: str) -> None:
        while len(arrived) < len(probes):
            page = await connection.ask("GET", f"/v1/alerts/feed?wait=10&after={cursor}")
            cursor = page["next_cursor"]
            for record in page["items"]:
                if record["rule"] == sites.VAULT:
                    arrived.setdefault(record["track"], time.perf_counter())

    async with load.connected(stack.port, stack.admin_key) as reader:
        cursor = (await reader.ask("GET", "/v1/alerts/feed?since=now"))["next_cursor"]
        began = time.perf_counter()
        cameras = (post(each, number / len(crowd)) for number, each in enumerate(crowd))
        await asyncio.gather(poll(reader, cursor), post(probes, 0.3, probing=True), *cameras)
    return [arrived[track] - instant for track, instant in sent.items()]
