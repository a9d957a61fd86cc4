"""Requests that wait for one site at the same time share one transaction."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from fastapi import HTTPException

from tarry import logs
from tarry.domain.errors import Refusal
from tarry.projection.receipts import Delivery, Receipt
from tarry.projection.writer import Write, Writer
from tarry.store.database import UNAVAILABLE
from tarry.web.problems import RETRY_SOON
from tarry_ingestion import counts

Take = Callable[[Write, Sequence[Delivery], bool], Sequence[Receipt | Refusal]]

_ROWS_A_TRANSACTION = 20_000
_SMALL_ROWS = 250
_SITES_AT_ONCE = 8
_STUCK_AFTER_S = 10


class _Waiting(NamedTuple):
    take: Take
    history: bool
    delivery: Delivery
    rows: int
    answer: asyncio.Future[Receipt]
    request_id: str | None


@dataclass
class _Queue:
    waiting: list[_Waiting] = field(default_factory=list)
    moved_at: float = field(default_factory=time.monotonic)
    task: asyncio.Task[None] | None = None
    overtaken: bool = False

    def next_group(self) -> list[_Waiting]:
        """The first request, and the others of its kind that fit beside it.

        Small ones go ahead of batches, so that their alerts do not wait, but not twice running.
        """
        small = [each for each in self.waiting if each.rows <= _SMALL_ROWS]
        self.overtaken = not self.overtaken and 0 < len(small) < len(self.waiting)
        first, *others = small if self.overtaken else self.waiting
        group, rows = [first], 0
        for each in others:
            if each[:2] == first[:2] and rows + each.rows <= _ROWS_A_TRANSACTION:
                group.append(each)
                rows += each.rows
        answers = {each.answer for each in group}
        self.waiting = [each for each in self.waiting if each.answer not in answers]
        return group


class Grouper:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._queues: dict[str, _Queue] = {}
        self._threads = ThreadPoolExecutor(_SITES_AT_ONCE, "write")
        counts.WAITING.set_function(lambda: sum(len(q.waiting) for q in [*self._queues.values()]))

    def is_writing(self, site: str) -> bool:
        return site in self._queues

    async def submit(self, site: str, take: Take, history: bool, delivery: Delivery) -> Receipt:
        """Returns once the rows are durable, and their visits and alerts with them."""
        queue = self._queues.get(site)
        if queue is None:
            queue = self._queues[site] = _Queue()
            queue.task = asyncio.create_task(self._drain(site, queue))
        elif time.monotonic() - queue.moved_at > _STUCK_AFTER_S:
            raise HTTPException(503, "The database is not keeping up. Send it again.", RETRY_SOON)
        answer: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        rows, request_id = delivery.rows.height, logs.request_id.get()
        queue.waiting.append(_Waiting(take, history, delivery, rows, answer, request_id))
        return await answer

    async def _drain(self, site: str, queue: _Queue) -> None:
        loop = asyncio.get_running_loop()
        while queue.waiting:
            group = queue.next_group()
            queue.moved_at = time.monotonic()
            answers = await loop.run_in_executor(self._threads, self._write, site, group)
            _count([each for each in answers if isinstance(each, Receipt)])
            for each, answer in zip(group, answers, strict=True):
                if each.answer.cancelled():
                    continue
                if isinstance(answer, Exception):
                    each.answer.set_exception(answer)
                else:
                    each.answer.set_result(answer)
        del self._queues[site]

    def _write(self, site: str, group: Sequence[_Waiting]) -> Sequence[Receipt | Exception]:
        logs.request_id.set(group[0].request_id)
        try:
            with counts.WRITES.time(), self._writer.writing(site) as write:
                return group[0].take(write, [each.delivery for each in group], group[0].history)
        except Exception as error:
            if len(group) == 1 or isinstance(error, UNAVAILABLE):
                return [error] * len(group)
        # Whatever went wrong, it must not fail the requests that only happened to be beside it.
        return [answer for each in group for answer in self._write(site, [each])]


def _count(receipts: Sequence[Receipt]) -> None:
    counts.ACCEPTED.inc(sum(each.accepted for each in receipts))
    counts.DUPLICATE.inc(sum(each.duplicates for each in receipts))
