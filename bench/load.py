"""Sends prepared requests over loopback, as fast as they are answered."""

import asyncio
import json
import re
import statistics
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, closing
from typing import Any, NamedTuple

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


class Connection(NamedTuple):
    """Bare streams, because an HTTP client library would take a core's share from the server."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    key: str

    async def ask(
        self, method: str, target: str, body: bytes = b"", media_type: str = "application/json"
    ) -> Any:
        head = (
            f"{method} {target} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.writer.writelines([head.encode(), body])
        length = _LENGTH.search(await self.reader.readuntil(b"\r\n\r\n"))
        return json.loads(await self.reader.readexactly(int(length[1]) if length else 0))

    async def post(self, site: str, request: Request) -> None:
        """Every row must be accepted."""
        target = f"/v1/sites/{site}/positions{request.path}?{request.query}"
        answer = await self.ask("POST", target, request.body, request.media_type)
        if answer.get("accepted") != request.rows:
            raise RuntimeError(f"Not all rows were accepted: {str(answer)[:300]}")


@asynccontextmanager
async def connected(port: int, key: str) -> AsyncIterator[Connection]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        yield Connection(reader, writer, key)


def send(port: int, key: str, site: str, connections: Sequence[Iterable[Request]]) -> Measured:
    """Each connection sends its requests one after another."""
    latencies: list[float] = []

    async def converse(requests: Iterable[Request]) -> int:
        rows = 0
        async with connected(port, key) as connection:
            for request in requests:
                began = time.perf_counter()
                await connection.post(site, request)
                latencies.append(time.perf_counter() - began)
                rows += request.rows
        return rows

    async def all_at_once() -> Measured:
        began = time.perf_counter()
        rows = await asyncio.wait_for(asyncio.gather(*map(converse, connections)), 300)
        return Measured(sum(rows), time.perf_counter() - began, latencies)

    return uvloop.run(all_at_once())


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
