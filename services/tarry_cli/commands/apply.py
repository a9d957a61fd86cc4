"""Commands that keep a site's configuration in a file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tarry_cli.commands.files import check_name

app = typer.Typer()


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A site file.")],
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the file's `name`.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Delete what the file lacks.")] = False,
) -> None:
    """Make a site at TARRY_URL agree with a file. Doing it again changes nothing."""
    from tarry.domain.errors import Invalid
    from tarry_cli import site_file
    from tarry_cli.alert_table import printable
    from tarry_cli.client import Client

    described = site_file.read(file)
    if site:
        check_name("--site", site)
        described = described.model_copy(update={"name": site})
    elif "name" not in described.model_fields_set:
        raise Invalid(f"{file} does not say which site it is. Give it a `name`, or use --site.")

    rebuild = None
    with Client.from_environment() as client:
        steps, kept = described.plan(client, prune)
        for each in kept:
            print(printable(f"keep   {each}, which the file does not speak of"))
        for done, step in enumerate(steps):
            try:
                rebuild = (None if dry_run else step.take(client)) or rebuild
            except Invalid as refusal:
                raise Invalid(
                    f"{refusal}\n{done} of {len(steps)} changes were made. Apply it again to go on."
                ) from None
            for line in (f"{step.verb} {step.what}", *(f"         {d}" for d in step.details)):
                print(printable(line))

    count = f"{len(steps):,} change{'s' * (len(steps) != 1)}"
    if not steps:
        print(f"Site {described.name} needs no change.")
    else:
        print(f"A dry run: {count} to make." if dry_run else f"Made {count}.")
    if rebuild:
        print(f"Job {rebuild} is rebuilding the site's visits.")


@app.command()
def describe(
    site: Annotated[str, typer.Argument(help="A site at TARRY_URL.")],
    roster: Annotated[bool, typer.Option("--roster", help="With its people's ids.")] = False,
) -> None:
    """Print a running site as a file for `tarry apply`."""
    from tarry.domain.errors import NotFound
    from tarry_cli import site_file
    from tarry_cli.client import Client
    from tarry_cli.site_setup import Setup

    check_name("SITE", site)
    with Client.from_environment() as client:
        running = Setup.fetch(client, site, roster)
    if running is None:
        raise NotFound(f"There is no site {site!r}.")
    sys.stdout.buffer.write(site_file.write(site, running).encode())
