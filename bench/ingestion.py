"""Ingestion over HTTP, beside the conventional way and beside a bare `COPY`."""

import statistics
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
from tarry.domain.times import Micros
from tarry.store import positions

BATCH = 5000
CONNECTIONS = 4
CAMERAS, FRAME = 100, 20
"""For small requests, each of which is one frame."""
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
        self.orderly_rate = self.small_rate = 0.0
        sites.prepare(bench.client)
        self.recount()

    def next_start(self) -> Micros:
        return sites.stream_start(next(self._days))

    def recount(self) -> None:
        self._counts = [self.bench.count(table) for table in ("positions", "visits")]

    def rows(self) -> Iterator[Row]:
        orderly, few = partial(self.rate, self.large), self.large(8)
        ours, copy, *theirs = side_by_side(
            orderly,
            self._bare_copy(),
            *(partial(self._their_rate, port, few) for port in self._conventional),
        )
        self.orderly_rate = ours
        yield compared("5,000 positions a request", ours, max(theirs), "conventional at its best")
        yield compared("The same", ours, theirs[0], "conventional in one process")
        yield compared("The same", ours, copy, "bare COPY")
        for people in (20, 200):
            rates = side_by_side(
                partial(self.rate, partial(self.large, 100, people=people)),
                partial(peer.rate, scene.crowd(0, 0, 300, people)),
            )
            yield compared(f"The same, {people} people a frame", rates[0], rates[1], "supervision")
        for longest_s in (10, 600):
            late = partial(self.rate, partial(self.large, longest_delay_s=longest_s))
            rates = side_by_side(late, orderly)
            work = f"The same, 5% of rows up to {longest_s:,} s late"
            yield compared(work, rates[0], rates[1], "orderly")

        few = self.small(8)
        ours, *theirs = side_by_side(
            partial(self.rate, partial(self.small, 40)),
            *(partial(self._their_rate, port, few) for port in self._conventional),
        )
        self.small_rate = ours
        yield compared("20 positions a request, 100 connections", ours, max(theirs), "conventional")

        self.bench.await_timeouts()
        single = self._single()
        ours, best = side_by_side(
            lambda: self.tarry(self._single()).median_ms,
            lambda: min(self._send(port, single).median_ms for port in self._conventional),
        )
        times = (f"{ours:.2f} ms", f"{best:.2f} ms, conventional", f"{ours / best:.2f}")
        yield Row("One position on one connection, median", *times)

    def movement_rows(self) -> Iterator[Row]:
        [without] = side_by_side(partial(self.rate, self.large))
        sites.add_movement_rule(self.bench.client, stream=1)
        [moving] = side_by_side(partial(self.rate, self.large))
        if not self.bench.count("scene_windows"):
            raise RuntimeError("The movement rule saw nothing.")
        self.bench.client.call("DELETE", f"/sites/{sites.SITE}/rules/movement")
        work = "5,000 positions a request, with a movement rule"
        yield compared(work, moving, without, "without it")

    def large(
        self, requests: int = 200, longest_delay_s: float = 0, people: int = scene.PEOPLE
    ) -> Connections:
        """A camera on each connection, each with its share of the crowd."""
        frames = requests * BATCH // people
        connections, start = [], self.next_start()
        for camera in range(CONNECTIONS):
            seed = next(self._seeds)
            rows = scene.crowd(seed, start, frames, people // CONNECTIONS)
            if longest_delay_s:
                rows = scene.delayed(rows, 0.05, longest_delay_s, seed)
            connections.append(list(scene.requests(rows, BATCH, f"camera-{camera}")))
        return connections

    def small(self, frames: int) -> Connections:
        start = self.next_start()
        crowds = (scene.crowd(next(self._seeds), start, frames, FRAME) for _ in range(CAMERAS))
        return [list(scene.requests(rows, FRAME, f"camera-{n}")) for n, rows in enumerate(crowds)]

    def _single(self) -> Connections:
        rows = scene.crowd(next(self._seeds), self.next_start(), 15, 20)
        return [list(scene.requests(rows, 1))]

    def rate(self, make: Callable[[], Connections]) -> float:
        return self.tarry(make()).rate

    def tarry(self, connections: Connections) -> Measured:
        """Afterwards, checks that every row is in the log and that visits were made of them."""
        bench = self.bench
        measured, before = self._send(bench.stack.port, connections), self._counts
        self.recount()
        stored, visits = (now - then for now, then in zip(self._counts, before, strict=True))
        if stored != measured.rows or not visits:
            raise RuntimeError(f"{measured.rows} rows gave {stored} positions and {visits} visits.")
        return measured

    def _their_rate(self, port: int, connections: Connections) -> float:
        return self._send(port, connections).rate

    def _send(self, port: int, connections: Connections) -> Measured:
        self.bench.db.execute("CHECKPOINT")
        return load.send(port, self.bench.stack.admin_key, sites.SITE, connections)

    def _bare_copy(self) -> Callable[[], float]:
        """Rows that are already encoded, into a table with only a BRIN index, a commit a batch."""
        db = self.bench.db
        db.execute("CREATE TABLE bare (LIKE positions); CREATE INDEX ON bare USING brin (time)")
        batches = [
            positions.encode(_samples(part))
            for part in scene.crowd(0, sites.stream_start(0), 5000).iter_slices(BATCH)
        ]

        def copy_all() -> None:
            for batch in batches:
                with db.cursor().copy("COPY bare FROM STDIN (FORMAT binary)") as copy:
                    copy.write(batch)

        return lambda: len(batches) * BATCH / load.seconds(copy_all)


def side_by_side(*measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a machine whose speed drifts favours none."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def compared(work: str, rate: float, reference: float, name: str) -> Row:
    return Row(work, f"{rate:,.0f}/s", f"{reference:,.0f}/s, {name}", f"{rate / reference:.2f}")


def _samples(rows: pl.DataFrame) -> Samples:
    track_id = rows["track"].cast(pl.Int64).to_numpy()
    time, x, y = (rows[name].to_numpy() for name in ("time", "x", "y"))
    nothing = pl.Series([None] * rows.height, dtype=pl.String)
    return Samples(track_id, time, x, y, x * np.nan, np.zeros(rows.height, np.bool_), nothing)
