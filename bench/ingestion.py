"""Ingestion over HTTP, beside the conventional way and beside a bare `COPY`."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from bench import load, peer, scene, sites
from bench.load import Measured
from bench.scene import Request
from bench.servers import Bench
from tarry.domain.samples import Samples
from tarry.store import positions

BATCH = 5000
CONNECTIONS = 4
ROUNDS = 3

Connections = Sequence[Sequence[Request]]


class Row(NamedTuple):
    work: str
    tarry: str
    reference: str
    ratio: str


class Ingestion:
    def __init__(self, bench: Bench, seed: int) -> None:
        self.bench, self._seeds, self._days = bench, count(seed * 10_000 + 1), count()
        self._conventional = [bench.conventional(workers) for workers in (1, 2)]
        self.orderly_rate = 0.0
        sites.prepare(bench.client)
        self.recount()

    def recount(self) -> None:
        self._counts = [self.bench.count(table) for table in ("positions", "visits")]

    def rows(self) -> Iterator[Row]:
        self.orderly_rate = self.median_rate(lambda: self.large(400))
        conventional = self._conventional_best(self.large(16))
        yield compared("5,000 positions a request", self.orderly_rate, conventional, "conventional")
        yield compared("The same", self.orderly_rate, self._copy_rate(), "bare COPY")
        for people in (20, 200):
            ours = self.median_rate(partial(self.large, 200, people=people))
            theirs = peer.rate(scene.crowd(0, 0, 1000, people))
            yield compared(f"The same, {people} people a frame", ours, theirs, "supervision")
        for longest_s in (10, 600):
            late = self.median_rate(partial(self.large, 400, longest_s))
            work = f"The same, 5% of rows up to {longest_s:,} s late"
            yield compared(work, late, self.orderly_rate, "orderly")

        small = self.median_rate(lambda: self._small(100))
        conventional = self._conventional_best(self._small(10))
        yield compared(
            "20 positions a request, 100 connections", small, conventional, "conventional"
        )

        ours = self.tarry(self._single()).median_ms
        single = self._single()
        theirs = min(self._send(port, single).median_ms for port in self._conventional)
        times = (f"{ours:.2f} ms", f"{theirs:.2f} ms, conventional", f"{ours / theirs:.2f}")
        yield Row("One position on one connection, median", *times)

    def movement_rows(self) -> Iterator[Row]:
        # Measured again, since the log has grown. Streams 0 and 1 were orderly ones.
        without = self.median_rate(lambda: self.large(400))
        sites.add_movement_rule(self.bench.client, stream=0)
        moving = self.median_rate(lambda: self.large(400))
        if not self.bench.count("scene_windows"):
            raise RuntimeError("The movement rule saw nothing.")
        work = "5,000 positions a request, with a movement rule"
        yield compared(work, moving, without, "without it")

    def large(
        self, requests: int, longest_delay_s: float = 0, people: int = scene.PEOPLE
    ) -> Connections:
        """A camera on each connection, each with its share of the crowd."""
        frames = requests * BATCH // people
        connections, start = [], sites.stream_start(next(self._days))
        for camera in range(CONNECTIONS):
            seed = next(self._seeds)
            rows = scene.crowd(seed, start, frames, people // CONNECTIONS)
            if longest_delay_s:
                rows = scene.delayed(rows, 0.05, longest_delay_s, seed)
            connections.append(list(scene.requests(rows, BATCH, f"camera-{camera}")))
        return connections

    def _small(self, frames: int) -> Connections:
        start = sites.stream_start(next(self._days))
        crowds = (scene.crowd(next(self._seeds), start, frames, 20) for _ in range(100))
        return [list(scene.requests(rows, 20, f"camera-{n}")) for n, rows in enumerate(crowds)]

    def _single(self) -> Connections:
        rows = scene.crowd(next(self._seeds), sites.stream_start(next(self._days)), 50, 20)
        return [list(scene.requests(rows, 1))]

    def median_rate(self, make: Callable[[], Connections]) -> float:
        return statistics.median(self.tarry(make()).rate for _ in range(ROUNDS))

    def tarry(self, connections: Connections) -> Measured:
        """Afterwards, checks that every row is in the log and that visits were made of them."""
        bench = self.bench
        measured, before = self._send(bench.stack.port, connections), self._counts
        self.recount()
        stored, visits = (now - then for now, then in zip(self._counts, before, strict=True))
        if stored != measured.rows or not visits:
            raise RuntimeError(f"{measured.rows} rows gave {stored} positions and {visits} visits.")
        return measured

    def _conventional_best(self, connections: Connections) -> float:
        ports = self._conventional
        return max(self._send(port, connections).rate for port in ports for _ in range(ROUNDS))

    def _send(self, port: int, connections: Connections) -> Measured:
        self.bench.db.execute("CHECKPOINT")
        return load.send(port, self.bench.stack.admin_key, sites.SITE, connections)

    def _copy_rate(self) -> float:
        """Rows that are already encoded, into a table with only a BRIN index, a commit a batch."""
        db = self.bench.db
        db.execute("CREATE TABLE bare (LIKE positions); CREATE INDEX ON bare USING brin (time)")
        batches = [
            positions.encode(_samples(part))
            for part in scene.crowd(0, sites.stream_start(0), 5000).iter_slices(BATCH)
        ]
        began = time.perf_counter()
        for batch in batches:
            with db.cursor().copy("COPY bare FROM STDIN (FORMAT binary)") as copy:
                copy.write(batch)
        return len(batches) * BATCH / (time.perf_counter() - began)


def compared(work: str, rate: float, reference: float, name: str) -> Row:
    return Row(work, f"{rate:,.0f}/s", f"{reference:,.0f}/s, {name}", f"{rate / reference:.2f}")


def _samples(rows: pl.DataFrame) -> Samples:
    track_id = rows["track"].cast(pl.Int64).to_numpy()
    time, x, y = (rows[name].to_numpy() for name in ("time", "x", "y"))
    nothing = pl.Series([None] * rows.height, dtype=pl.String)
    return Samples(track_id, time, x, y, x * np.nan, np.zeros(rows.height, np.bool_), nothing)
