"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer
from platformdirs import user_data_path

from tarry.domain.errors import Refusal

app = typer.Typer(
    help="Learns how people use a place, and alerts when behaviour departs from it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]


class ServiceName(StrEnum):
    ALL = "all"
    ADMIN = "admin"
    INGESTION = "ingestion"
    METRICS = "metrics"
    TRAINING = "training"
    ALERTING = "alerting"


def main() -> None:
    # Batches are small, and handing one between threads costs more than it saves.
    for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        app()
    except Refusal as refusal:
        from tarry_cli.alert_table import printable

        sys.exit("\n".join(map(printable, f"tarry: {refusal}".split("\n"))))


@app.command()
def up(
    data_dir: Annotated[Path, typer.Option(help="Holds the database.")] = user_data_path("tarry"),
    host: Host = "127.0.0.1",
    port: Port = 8080,
) -> None:
    """Run all of Tarry, with its own PostgreSQL and Redis, until it is stopped."""
    from tarry_cli.stack import Stack

    with Stack(data_dir, host, port) as stack:
        print(f"Tarry is up at {stack.url}")
        if stack.key_is_new:
            print(f"Its admin key is TARRY_ADMIN_KEY in {stack.env_file}")
        sys.stdout.flush()
        stack.wait()


@app.command()
def demo(
    seed: Annotated[int, typer.Option(min=0, help="Another seed is another office.")] = 0,
) -> None:
    """Train on a simulated office, replay two attacks on it, and print the alerts."""
    from tarry_cli import demo

    demo.run(seed)


@app.command()
def detect(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, metavar="FILE...")],
    site: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A site file, in YAML.")],
    train_until: Annotated[
        datetime, typer.Option(formats=["%Y-%m-%d"], help="The last day to learn from.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="For 03/04/2026.")
    ] = None,
    decimal_mark: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="For 1,234.")
    ] = None,
) -> None:
    """Learn from the first days in some files, and print the alerts of the days after."""
    from tarry_cli import detect, site_file
    from tarry_ingestion.formats import Reading

    described = site_file.read(site)
    reading = Reading(described.timezone, date_order, decimal_mark)
    detect.run(files, described, reading, train_until.date(), as_json=json)


@app.command()
def rebuild(
    site: Annotated[str | None, typer.Argument(help="Default: every site.")] = None,
) -> None:
    """Derive visits afresh from the log, on the server at TARRY_URL, with TARRY_ADMIN_KEY."""
    from tarry_cli.client import Client
    from tarry_cli.progress import bars, follow

    with Client.from_environment() as client, bars() as progress:
        for name in [site] if site else [each["name"] for each in client.items("/sites")]:
            job = client.call("POST", f"/sites/{name}/rebuilds")
            follow(client, job["id"], progress, f"Rebuilding {name}")


@app.command(rich_help_panel="Single processes")
def serve(service: ServiceName, host: Host = "127.0.0.1", port: Port = 8080) -> None:
    """Run one service, or all on one port, on the servers that the environment names."""
    from tarry_cli import processes

    processes.serve(service, host, port)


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
