"""What each of Tarry's own processes runs. Each imports only its own part."""

import gc
import json
import logging
import sys
from datetime import UTC, datetime
from importlib import import_module
from typing import TYPE_CHECKING

from tarry.domain.errors import Refusal
from tarry.environment import Environment
from tarry.store.database import UNAVAILABLE, connect

if TYPE_CHECKING:
    from fastapi import FastAPI

SERVICES = ("ingestion", "alerting", "metrics", "admin", "training", "console")


def create_app(service: str, environment: Environment) -> "FastAPI":
    from tarry.projection.writer import Writer
    from tarry.web.app import create_app

    writer = Writer(connect(environment.database_url))
    modules = [f"tarry_{name}.service" for name in (SERVICES if service == "all" else [service])]
    return create_app(
        writer, [import_module(each).service(writer, environment) for each in modules]
    )


def serve(service: str, host: str, port: int) -> None:
    import uvicorn

    _log()
    app = create_app(service, Environment.read())
    # The write path makes many short-lived objects and hardly any cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    # The thread that feeds a COPY needs only moments, and must not wait 5 ms for each.
    sys.setswitchinterval(0.0003)
    uvicorn.run(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=4,
    )


def work(concurrency: int) -> None:
    from tarry_training.worker import create_worker

    _log()
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    worker = create_worker(Environment.read())
    worker.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", *alone])


def beat() -> None:
    from tarry_training.broker import create_celery

    _log()
    # The plain scheduler keeps no file: what is due is decided from the database each time.
    celery = create_celery(Environment.read().broker())
    for entry in celery.conf.beat_schedule.values():
        # Look at once, so that a stack which was down at night does not go on with old models.
        entry["last_run_at"] = datetime.fromtimestamp(0, UTC)
    celery.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


def migrate() -> None:
    from tarry.store import keys, schema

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


def _log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
