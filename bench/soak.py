"""`make soak`: ten times the size, in real time, and then every read and job on what that left."""

import argparse
import asyncio
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import uvloop

from bench import load, scene, sites, wide
from bench.scene import Request
from bench.servers import Bench, running
from tarry.domain.times import MINUTE, SECOND, Micros, from_seconds

HALLS, CAMERAS, PEOPLE = 10, 50, 200
"""10,000 live tracks. Each camera watches a hall, and the first ten halls have 50 zones each."""
QUIET_SITES = 99

_FRAMES_A_REQUEST = 25
_PROBE_EVERY = 257_000
"""Out of step with the cameras."""
_REPORTS = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    minutes = parser.parse_args().minutes
    with running() as bench:
        print(bench.describe(), end="\n\n")
        sites.prepare(bench.client, HALLS)
        for number in range(QUIET_SITES):
            bench.client.call("PUT", f"/sites/quiet-{number}", {})
            sites.add_vault(bench.client, f"quiet-{number}")
        print("| Until | Positions | Their requests | A quiet site's alert | API's memory |")
        print("|---|---|---|---|---|")
        uvloop.run(_Soak(bench, minutes).run())
        print("\n| Work | Time |\n|---|---|")
        for row in wide.rows(bench):
            print(f"| {' | '.join(row)} |", flush=True)
        print(f"\nFor those, the API process peaked at {bench.api_peak_mb():.0f} MB.")


class _Soak:
    def __init__(self, bench: Bench, minutes: int) -> None:
        self._bench, self._minutes = bench, minutes
        self._start = sites.stream_start(0)
        self._began = time.perf_counter() + 5
        self._delays: dict[str, list[float]] = defaultdict(list)
        self._sent = 0
        self._maker = ThreadPoolExecutor(1)

    async def run(self) -> None:
        cameras = asyncio.gather(*map(self._camera, range(CAMERAS)))
        await asyncio.gather(cameras, self._intruders(), self._train(), self._report())

    async def _until(self, elapsed: Micros) -> float:
        due = self._began + elapsed / SECOND
        await asyncio.sleep(max(due - time.perf_counter(), 0))
        return due

    async def _camera(self, number: int) -> None:
        """Delays count from when a request was due, so falling behind cannot hide."""
        stack, loop = self._bench.stack, asyncio.get_running_loop()
        step = _FRAMES_A_REQUEST * SECOND // scene.FRAMES_A_SECOND
        parts = scene.lasting_crowd(number + 1, self._start, _FRAMES_A_REQUEST, PEOPLE)

        def make() -> Request:
            rows = next(parts).with_columns(pl.col("y") + number * scene.DEPTH_M)
            return next(scene.requests(rows, rows.height, f"camera-{number}"))

        async with load.connected(stack.port, stack.admin_key) as connection:
            for elapsed in range(number * step // CAMERAS, self._minutes * MINUTE, step):
                request = await loop.run_in_executor(self._maker, make)
                due = await self._until(elapsed)
                await connection.post(sites.SITE, request)
                self._delays["crowd"].append(time.perf_counter() - due)
                self._sent += request.rows

    async def _intruders(self) -> None:
        """Each one's alert is on the feed by the time that its request is answered."""
        stack = self._bench.stack
        async with load.connected(stack.port, stack.admin_key) as connection:
            for number, elapsed in enumerate(range(0, self._minutes * MINUTE, _PROBE_EVERY)):
                row = {"track": str(number), "time": self._start + elapsed, "x": 1.0, "y": -15.0}
                request = next(scene.requests(pl.DataFrame([row]), 1))
                due = await self._until(elapsed)
                await connection.post(f"quiet-{number % QUIET_SITES}", request)
                self._delays["quiet"].append(time.perf_counter() - due)

    async def _train(self) -> None:
        await self._until(self._minutes * MINUTE // 2)
        await asyncio.to_thread(sites.train_zones, self._bench.client, HALLS)

    async def _report(self) -> None:
        for part in range(1, _REPORTS + 1):
            minutes = self._minutes * part / _REPORTS
            await self._until(from_seconds(60 * minutes))
            delays, self._delays = self._delays, defaultdict(list)
            crowd, quiet = (
                "median {:,.0f} ms, p99 {:,.0f}".format(*1000 * np.quantile(delays[n], [0.5, 0.99]))
                for n in ("crowd", "quiet")
            )
            memory = self._bench.api_peak_mb()
            cells = (f"{minutes:g} min", f"{self._sent:,}", crowd, quiet, f"{memory:.0f} MB")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
