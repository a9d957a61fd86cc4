"""Commands that run Tarry, whole or in parts."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
TlsCert = Annotated[
    Path | None, typer.Option(help="Serve HTTPS with this certificate and its chain, in PEM.")
]
TlsKey = Annotated[Path | None, typer.Option(help="The certificate's private key, in PEM.")]


class ServiceName(StrEnum):
    ALL = "all"
    ADMIN = "admin"
    INGESTION = "ingestion"
    METRICS = "metrics"
    TRAINING = "training"
    ALERTING = "alerting"
    CONSOLE = "console"


@app.command()
def up(
    data_dir: Annotated[Path, typer.Option(help="Holds the database.")] = user_data_path("tarry"),
    host: Host = "127.0.0.1",
    port: Port = 8080,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
) -> None:
    """Run all of Tarry, with its own PostgreSQL and Redis, until it is stopped."""
    from tarry_cli.stack import Stack
    from tarry_cli.tls import Certificate

    with Stack(data_dir, host, port, certificate=Certificate.given(tls_cert, tls_key)) as stack:
        print(f"Tarry is up at {stack.url}")
        if stack.key_is_new:
            print(f"Its admin key is TARRY_ADMIN_KEY in {stack.env_file}")
        sys.stdout.flush()
        stack.wait()


@app.command(rich_help_panel="Single processes")
def serve(
    service: ServiceName,
    host: Host = "127.0.0.1",
    port: Port = 8080,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
) -> None:
    """Run one service, or all on one port, on the servers that the environment names."""
    from tarry_cli import processes
    from tarry_cli.tls import Certificate

    processes.serve(service, host, port, Certificate.given(tls_cert, tls_key))


@app.command(rich_help_panel="Single processes")
def worker(concurrency: Annotated[int, typer.Option(min=1, help="Jobs at once.")] = 2) -> None:
    """Run a Celery worker for trainings, back-tests and rebuilds."""
    from tarry_cli import processes

    processes.work(concurrency)


@app.command(rich_help_panel="Single processes")
def beat() -> None:
    """Run Celery beat, which sets off the nightly trainings."""
    from tarry_cli import processes

    processes.beat()


@app.command(rich_help_panel="Single processes")
def migrate() -> None:
    """Bring the database's schema up to date, and make TARRY_ADMIN_KEY an admin key."""
    from tarry_cli import processes

    processes.migrate()


@app.command(hidden=True)
def openapi() -> None:
    """Print the OpenAPI specification."""
    from tarry_cli import processes

    sys.stdout.write(processes.specification())
