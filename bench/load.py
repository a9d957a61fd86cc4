"""Sends prepared requests over loopback, as fast as they are answered."""

import asyncio
import json
import re
import statistics
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import uvloop

from bench.scene import Request

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Measured(NamedTuple):
    rows: int
    seconds: float
    latencies_s: list[float]

    @property
    def rate(self) -> float:
        return self.rows / self.seconds

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.latencies_s)


def send(port: int, key: str, site: str, connections: Sequence[Iterable[Request]]) -> Measured:
    """Each connection sends its requests one after another. Every row must be accepted."""
    latencies: list[float] = []

    async def converse(requests: Iterable[Request]) -> int:
        # Bare streams, because an HTTP client library would take a core's share from the server.
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        rows = 0
        for request in requests:
            head = (
                f"POST /v1/sites/{site}/positions?{request.query} HTTP/1.1\r\nHost: bench\r\n"
                f"Authorization: Bearer {key}\r\nContent-Type: {request.media_type}\r\n"
                f"Content-Length: {len(request.body)}\r\n\r\n"
            )
            began = time.perf_counter()
            writer.writelines([head.encode(), request.body])
            length = _LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
            answer = await reader.readexactly(int(length[1]) if length else 0)
            latencies.append(time.perf_counter() - began)
            if json.loads(answer).get("accepted") != request.rows:
                raise RuntimeError(f"Not all rows were accepted: {answer[:300]!r}")
            rows += request.rows
        writer.close()
        return rows

    async def all_at_once() -> Measured:
        began = time.perf_counter()
        rows = await asyncio.wait_for(asyncio.gather(*map(converse, connections)), 300)
        return Measured(sum(rows), time.perf_counter() - began, latencies)

    return uvloop.run(all_at_once())
