"""Checks of what lies around the database: its disk, the broker, the workers and the API."""

import shutil

import httpx
from rich.filesize import decimal

from tarry.domain.errors import Invalid
from tarry.web.problems import MEDIA_TYPE
from tarry_cli.connection import open_http
from tarry_cli.doctor.findings import Finding, Findings
from tarry_cli.installation import Installation
from tarry_training.broker import create_celery

_LEAST_FREE_BYTES = 10**9
_LOW_FREE_BYTES = 5 * 10**9  # The write-ahead log alone may grow to 4 GB.
_LOW_FREE_SHARE = 0.1


def disk(installation: Installation) -> Findings:
    directory = installation.data_dir
    if not (directory and directory.exists() and installation.is_embedded):
        yield Finding("skipped", "Free space shows only with the --data-dir of an embedded server.")
        return
    total, _, free = shutil.disk_usage(directory)
    seen = f"{decimal(free)} of {decimal(total)} is free under {directory}."
    remedy = "Make room. PostgreSQL stops when its disk is full."
    if free < _LEAST_FREE_BYTES:
        yield Finding("FAULT", seen, remedy)
    elif free < max(_LOW_FREE_BYTES, _LOW_FREE_SHARE * total):
        yield Finding("warning", seen, remedy)
    else:
        yield Finding("ok", seen)


def workers(installation: Installation) -> Findings:
    if not (url := installation.settings.get("TARRY_BROKER_URL")):
        yield Finding("skipped", "Set TARRY_BROKER_URL to check the broker and the workers.")
        return
    try:
        with create_celery(url) as celery, celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            answers = celery.control.ping(timeout=3, limit=1, connection=connection)
    except Exception as error:  # A malformed URL alone can raise half a dozen kinds.
        seen = f"The broker is unavailable: {installation.explain(error)}"
        yield Finding(
            "FAULT", seen, "See that Redis is running, and that TARRY_BROKER_URL names it."
        )
        return
    if answers:
        yield Finding("ok", "The broker and a worker answer.")
    else:
        yield Finding("FAULT", "The broker answers, but no worker does.", "Start `tarry worker`.")


def api(installation: Installation) -> Findings:
    if not (url := installation.settings.get("TARRY_URL")):
        yield Finding("skipped", "Set TARRY_URL to check the API.")
        return
    try:
        with open_http(url, None, timeout_s=15) as http:
            response = http.get("/readyz")
    except (httpx.TransportError, Invalid) as error:
        remedy = (
            "Start it, or correct TARRY_URL. SSL_CERT_FILE names a private certificate authority."
        )
        yield Finding("FAULT", f"It does not answer: {installation.explain(error)}", remedy)
        return
    if response.is_success:
        yield Finding("ok", "It is ready.")
        return
    is_problem = response.headers.get("content-type") == MEDIA_TYPE
    cause = response.json()["detail"] if is_problem else f"HTTP {response.status_code}."
    yield Finding("FAULT", f"It is not ready: {cause}", "Mend any fault above, or read its log.")
