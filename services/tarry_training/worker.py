"""The Celery worker and its two tasks."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from celery import Celery
from sqlalchemy import Connection, Row

from tarry.domain.errors import Refusal
from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.store import jobs, locks
from tarry.store.database import UNAVAILABLE, connect
from tarry_training import backtests, erasures, namings, nightly, rebuilds, retention, trainings
from tarry_training.broker import PLAN_TRAININGS, RUN_JOBS, create_celery
from tarry_training.job import Abandoned, Job
from tarry_training.oversight import oversee

MAX_ATTEMPTS = 5

_RUNNERS: dict[jobs.Kind, Callable[[Job], None]] = {
    "training": trainings.on_request,
    "nightly": nightly.retrain,
    "refit": trainings.refit,
    "backtest": backtests.run,
    "rebuild": rebuilds.run,
    "naming": namings.run,
    "retention": retention.run,
    "erasure": erasures.run,
}

logger = logging.getLogger(__name__)


def create_worker(environment: Environment) -> Celery:
    celery = create_celery(environment.broker())
    # Made on first use, so that each forked process has connections of its own.
    writer = cache(lambda: Writer(connect(environment.database_url, connections=2)))

    @celery.task(name=RUN_JOBS)
    def run_jobs(site_id: int) -> None:
        try:
            run_site_jobs(writer(), site_id)
        except UNAVAILABLE:
            logger.warning("The database went away. The job will be taken up again.")

    @celery.task(name=PLAN_TRAININGS)
    def plan_trainings() -> None:
        nightly.plan(writer())
        retention.plan(writer())

    return celery


def run_site_jobs(writer: Writer, site_id: int) -> None:
    """Run the site's unfinished jobs in order, unless another worker is doing so."""
    with writer.engine.connect() as db, locks.attempt(db, locks.Lock.JOBS, site_id) as ours:
        while ours:
            with db.begin():
                row = jobs.start_next(db, site_id)
            if row is None:
                return
            if error := _run(db, writer, row):
                with db.begin():
                    jobs.fail(db, row.id, error)


def _run(db: Connection, writer: Writer, row: Row[Any]) -> str | None:
    """Return why it failed, if it did."""
    if row.attempts > MAX_ATTEMPTS:
        return f"Its worker died {MAX_ATTEMPTS} times. It may have run out of memory."
    try:
        oversee(row.kind, _RUNNERS[row.kind], Job(db, writer, row))
    except Abandoned:
        pass
    except UNAVAILABLE:
        raise
    except Refusal as refusal:
        return str(refusal)
    except MemoryError:
        return "The worker ran out of memory."
    except Exception:
        if db.invalidated:
            raise
        logger.exception("Job %s failed.", row.id)
        return "Tarry failed on this job. The worker's log has the cause."
    return None
