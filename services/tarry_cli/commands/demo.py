"""The command that shows Tarry at work."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    seed: Annotated[int, typer.Option(min=0, help="Another seed is another office.")] = 0,
    serve: Annotated[bool, typer.Option(help="Then keep the office open in the console.")] = False,
) -> None:
    """Train on a simulated office, replay two attacks on it, and print the alerts."""
    from tarry_cli import demo

    demo.run(seed, serve)
