"""Commands that read a user's files."""

import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from tarry_cli.upload import Files

app = typer.Typer()


def _option(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Reading the files", **more)


Paths = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, metavar="FILE...")]
Source = Annotated[str | None, _option("The source of the rows that name none.")]
Column = Annotated[
    list[str] | None,
    _option("A column with an unusual name, as in track=prox-id.", metavar="FIELD=NAME"),
]
Timezone = Annotated[str | None, _option("Of local times. Default: the site's.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, _option("For 03/04/2026.")]
DecimalMark = Annotated[Literal["point", "comma"] | None, _option("For 1,234.")]
RepeatedHour = Annotated[
    Literal["first", "second"] | None, _option("For the hour that comes twice in autumn.")
]
LengthUnit = Annotated[
    Literal["m", "cm", "mm", "ft"] | None, _option("Of x, y and z, to make metres of them.")
]
Encoding = Annotated[str, _option("Of text files, such as windows-1252 or utf-16.")]


@app.command("import")
def import_files(
    context: typer.Context,
    files: Paths,
    site: Annotated[str, typer.Option(metavar="NAME", help="A site at TARRY_URL.")],
    source: Source = None,
    column: Column = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    repeated_hour: RepeatedHour = None,
    length_unit: LengthUnit = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Load files into a site as history, which raises no alert. Doing it again is harmless."""
    from tarry_cli.client import Client
    from tarry_cli.progress import bars
    from tarry_cli.upload import upload

    check_name("--site", site)
    with Client.from_environment() as client, bars() as progress:
        site_timezone = client.call("GET", f"/sites/{site}")["timezone"]
        zones = client.items(f"/sites/{site}/zones")
        cameras = sorted({name for zone in zones for name in zone["sources"] or ()})
        given = _files(files, context, site_timezone, {})
        uploaded = upload(client, site, given, progress, cameras)
    print(uploaded)


@app.command()
def detect(
    context: typer.Context,
    files: Paths,
    site: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A site file, in YAML.")],
    train_until: Annotated[
        datetime, typer.Option(formats=["%Y-%m-%d"], help="The last day to learn from.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    serve: Annotated[bool, typer.Option(help="Then keep the results open in the console.")] = False,
    source: Source = None,
    column: Column = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    repeated_hour: RepeatedHour = None,
    length_unit: LengthUnit = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Learn from the first days in some files, and print the alerts of the days after."""
    from tarry_cli import detect, site_file

    described = site_file.read(site)
    given = _files(files, context, described.timezone, described.files.model_dump())
    detect.run(given, described, train_until.date(), as_json=json, serve=serve)


def _files(
    paths: list[Path], context: typer.Context, site_timezone: str, defaults: dict[str, Any]
) -> "Files":
    """The files, to be read as the command's options say."""
    from pydantic import ValidationError

    from tarry.domain.errors import Invalid
    from tarry.domain.settings import explain
    from tarry_cli.upload import Files
    from tarry_ingestion.formats import ReadingOptions

    said = context.params
    given = {name: said[name] for name in ReadingOptions.model_fields if said[name]}
    given["column"] = [*given.get("column", ()), *defaults.get("column", ())]
    try:
        options = ReadingOptions.model_validate(defaults | given)
    except ValidationError as error:
        field, reason = explain(error.errors())[0]
        raise Invalid(f"--{field.partition('.')[0]}: {reason}") from None
    if said["source"]:
        check_name("--source", said["source"])
    return Files(paths, options.reading(site_timezone), said["source"], said["encoding"])


def check_name(option: str, name: str) -> None:
    from tarry.domain.settings import SLUG

    if not re.fullmatch(SLUG, name):
        raise typer.BadParameter("a name has only A-Z, a-z, 0-9, _ . and -", param_hint=option)
