"""Commands that look after an installation."""

import signal
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

DataDir = Annotated[
    Path | None,
    typer.Option(help="That of `tarry up`. Default: TARRY_DATABASE_URL, or else the usual one."),
]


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


@app.command()
def backup(
    file: Path,
    data_dir: DataDir = None,
    replace: Annotated[bool, typer.Option("--replace", help="Write over FILE.")] = False,
) -> None:
    """Save everything to one file, as it is at one moment. Tarry may be running or not."""
    from rich.filesize import decimal

    from tarry_cli import backups
    from tarry_cli.installation import Installation
    from tarry_cli.progress import bars

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
    with (
        backups.drafting(file, replace) as draft,
        Installation.find(data_dir).database() as engine,
        bars() as progress,
    ):
        manifest = backups.back_up(engine, draft, progress)
    print(f"Saved {manifest.summary} to {file} ({decimal(file.stat().st_size)}).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], data_dir: DataDir = None
) -> None:
    """Bring a backup into a database or data directory that has no data yet."""
    from functools import partial

    from tarry_cli import backups
    from tarry_cli.alert_table import printable
    from tarry_cli.installation import Installation
    from tarry_cli.progress import bars

    with bars() as progress:
        bar = progress.add_task("Checking", total=file.stat().st_size)
        archive = backups.Archive(file, partial(progress.advance, bar))
        progress.remove_task(bar)
        with Installation.find(data_dir).database(create=True) as engine:
            left_out = backups.restore(engine, archive, progress)
    print(f"Restored {archive.manifest.summary}.")
    if left_out:
        print(printable(f"Left out, since they are not Tarry's tables: {', '.join(left_out)}."))
    print("The keys are those of that moment. Revoke again any that were revoked since.")


@app.command()
def doctor(data_dir: DataDir = None) -> None:
    """Check an installation, and say what to do about each fault. Exits with 1 if it finds one."""
    from tarry_cli.doctor import examine
    from tarry_cli.installation import Installation

    faults = 0
    for subject, finding in examine(Installation.find(data_dir)):
        print(finding.shown(subject), flush=True)
        faults += finding.grade == "FAULT"
    raise typer.Exit(1 if faults else 0)
