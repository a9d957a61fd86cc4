"""A worker's life as an operator sees it: a line for each job, and a prompt end on SIGTERM."""

import logging
import os
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.util import get_temp_dir
from typing import Any

import psutil
from celery import signals

from tarry import logs
from tarry.store import jobs, tables
from tarry.store.database import UNAVAILABLE
from tarry_training.job import Abandoned, Job

_HAND_BACK_S = 3

logger = logging.getLogger(__name__)


def install() -> None:
    signals.task_postrun.connect(_forget_job)
    signals.worker_ready.connect(_say_ready)
    signals.worker_shutting_down.connect(_stop)


def oversee(kind: jobs.Kind, run: Callable[[Job], None], job: Job) -> None:
    logs.job_id.set(job.id)  # It stays set, for the line that says why the job failed.
    logger.info("A job started.", extra={"fields": {"kind": kind}})
    started, outcome = time.monotonic(), "failed"
    try:
        with _handed_back_on_sigterm(job):
            run(job)
        outcome = "succeeded"
    except Abandoned:
        outcome = "deleted"
        raise
    except (SystemExit, *UNAVAILABLE):
        outcome = "interrupted"
        raise
    finally:
        fields = {"kind": kind, "outcome": outcome, "seconds": round(time.monotonic() - started, 3)}
        logger.info("A job ended.", extra={"fields": fields})


@contextmanager
def _handed_back_on_sigterm(job: Job) -> Iterator[None]:
    """A job is given up once it has killed several workers, but a restart is not its fault."""
    is_stopping = False

    def stop(*given: object) -> None:
        nonlocal is_stopping
        if not is_stopping:  # A service manager may signal each process as well.
            is_stopping = True
            exit_(*given)

    exit_: Any = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except BaseException:
        if not is_stopping:
            raise
        with suppress(*UNAVAILABLE), job.db.engine.begin() as db:
            jobs.change(db, job.id, attempts=tables.jobs.c.attempts - 1)
        # A library may have turned the exit into an error of its own, which would fail the job.
        raise SystemExit from None
    finally:
        signal.signal(signal.SIGTERM, exit_)


def _forget_job(**_: object) -> None:
    logs.job_id.set(None)


def _say_ready(**_: object) -> None:
    logger.info("Waiting for jobs.")


def _stop(**_: object) -> None:
    """Celery would wait for the site's whole queue, maybe for hours, to save what is safe anyway.

    A job commits nothing by halves, and is called out again as soon as its lock is free.
    """
    pool = psutil.Process().children()
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in pool:
            with suppress(psutil.NoSuchProcess):
                end(process)
        pool = psutil.wait_procs(pool, _HAND_BACK_S)[1]
    shutil.rmtree(get_temp_dir())  # The pool's, which only an ordinary exit would remove.
    logger.info("Stopped.")
    os._exit(0)
