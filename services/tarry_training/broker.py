"""Celery, as both the service and its workers see it."""

from celery import Celery

RUN_JOBS = "tarry.run_jobs"
PLAN_TRAININGS = "tarry.plan_trainings"

_PLAN_EVERY_S = 60


def create_celery(broker_url: str) -> Celery:
    celery = Celery("tarry", broker=broker_url, set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        broker_connection_timeout=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"max_retries": 0, "socket_timeout": 5},
        beat_schedule={
            "plan-trainings": {
                "task": PLAN_TRAININGS,
                "schedule": _PLAN_EVERY_S,
                "options": {"expires": _PLAN_EVERY_S},
            }
        },
    )
    return celery
