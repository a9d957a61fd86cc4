"""What each of Tarry's own processes runs. Each imports only its own part."""

import gc
import json
import logging
import os
import sys
from datetime import UTC, datetime
from importlib import import_module
from typing import TYPE_CHECKING

from tarry import logs
from tarry.domain.errors import Refusal
from tarry.environment import Environment
from tarry.store import keys, schema
from tarry.store.database import UNAVAILABLE, connect
from tarry_cli.tls import Certificate

if TYPE_CHECKING:
    from fastapi import FastAPI

SERVICES = ("ingestion", "alerting", "metrics", "admin", "training", "console")

logger = logging.getLogger(__name__)


def create_app(service: str, environment: Environment) -> "FastAPI":
    from tarry.projection.writer import Writer
    from tarry.web.app import create_app

    writer = Writer(connect(environment.database_url))
    modules = [f"tarry_{name}.service" for name in (SERVICES if service == "all" else [service])]
    return create_app(
        writer, [import_module(each).service(writer, environment) for each in modules]
    )


def serve(service: str, host: str, port: int, certificate: Certificate | None) -> None:
    import uvicorn

    environment = _begin(service)
    _check_schema(environment)
    app = create_app(service, environment)
    gc.freeze()  # So that no collection walks through all that was imported.
    # The thread that feeds a COPY needs only moments, and must not wait 5 ms for each.
    sys.setswitchinterval(0.001)
    logger.info("Starting.", extra={"fields": {"host": host, "port": port}})
    uvicorn.run(
        app,
        host=host,
        port=port,
        ssl_context_factory=(lambda *_: certificate.context()) if certificate else None,
        http="tarry.web.protocol:BoundedHttp",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=4,
    )


def work(concurrency: int) -> None:
    from tarry_training import oversight
    from tarry_training.worker import create_worker

    environment = _begin("worker")
    _check_schema(environment)
    worker = create_worker(environment)
    _quieten_celery()
    oversight.install()
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    worker.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", *alone])


def beat() -> None:
    from tarry_training.broker import create_celery

    environment = _begin("beat")
    _quieten_celery()
    # The plain scheduler keeps no file: what is due is decided from the database each time.
    celery = create_celery(environment.broker())
    for entry in celery.conf.beat_schedule.values():
        # Look at once, so that a stack which was down at night does not go on with old models.
        entry["last_run_at"] = datetime.fromtimestamp(0, UTC)
    logger.info("Starting.")
    celery.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


def migrate() -> None:
    environment = Environment.read()
    engine = connect(environment.database_url)
    try:
        schema.migrate(engine)
    except UNAVAILABLE as error:
        raise Refusal(f"The database is unavailable: {error.__cause__ or error}") from None
    if environment.admin_key:
        with engine.begin() as db:
            keys.set_first(db, environment.admin_key)


def specification() -> str:
    unused = Environment(database_url="", broker_url="memory://")
    return json.dumps(create_app("all", unused).openapi(), indent=1, ensure_ascii=False) + "\n"


def _begin(process: str) -> Environment:
    environment = Environment.read()
    packages = ["tarry", *(f"tarry_{name}" for name in ("cli", *SERVICES))]
    logs.configure(process, environment.log_level, packages)
    return environment


def _check_schema(environment: Environment) -> None:
    engine = connect(environment.database_url)
    try:
        schema.check(engine)
    except UNAVAILABLE as error:
        cause = str(error).partition("\n")[0]
        logger.warning("Starting without the database, which is unavailable: %s", cause)
    finally:
        engine.dispose()


def _quieten_celery() -> None:
    """It would set up logs of its own, and print remarks between the lines of JSON."""
    from celery.signals import setup_logging

    setup_logging.connect(lambda **_: None, weak=False)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
