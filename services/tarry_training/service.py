"""The training service: it takes requests for jobs, and calls workers to them."""

import logging
from datetime import timedelta

from celery import Celery
from fastapi import HTTPException
from kombu.exceptions import OperationalError
from redis.exceptions import RedisError

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.store import jobs
from tarry.web.app import Chore, Service
from tarry.web.problems import RETRY_SOON
from tarry_training import routes, scene_routes
from tarry_training.broker import RUN_JOBS, create_celery

_CALL_AGAIN_AFTER = timedelta(seconds=3)
_BROKER_DOWN = (OperationalError, RedisError, OSError)

logger = logging.getLogger(__name__)


def service(writer: Writer, environment: Environment) -> Service:
    celery = create_celery(environment.broker())
    dispatch = Chore(lambda: _dispatch(writer, celery), pause_s=0.1)
    return Service(
        [routes.router, scene_routes.router], [dispatch], check=lambda: _check_workers(celery)
    )


def _dispatch(writer: Writer, celery: Celery) -> None:
    """A site is called out again and again until a worker has it, so no message needs to last."""
    with writer.engine.begin() as db:
        site_ids = jobs.claim_to_send(db, _CALL_AGAIN_AFTER)
    try:
        for site_id in site_ids:
            celery.send_task(RUN_JOBS, [site_id], expires=60, retry=False)
    except _BROKER_DOWN as error:
        logger.warning("Jobs are waiting for the broker: %s", error)


def _check_workers(celery: Celery) -> None:
    try:
        with celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            answers = celery.control.ping(timeout=0.5, limit=1, connection=connection)
    except _BROKER_DOWN:
        raise HTTPException(503, "The broker is unavailable.", RETRY_SOON) from None
    if not answers:
        raise HTTPException(503, "No worker answers.", RETRY_SOON)
