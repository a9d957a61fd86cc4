"""Commands that look after a running installation."""

from typing import Annotated

import typer

app = typer.Typer()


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
