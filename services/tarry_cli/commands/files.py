"""Commands that read a user's files."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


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
