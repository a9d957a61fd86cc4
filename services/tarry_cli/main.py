"""The `tarry` command."""

import gc
import os
import sys

import typer

from tarry.domain.errors import Refusal
from tarry_cli.commands import apply, demo, files, forward, running, upkeep

app = typer.Typer(
    help="Learns how people use a place, and alerts when behaviour departs from it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (running, demo, files, apply, forward, upkeep):
    app.add_typer(commands.app)


def main() -> None:
    # Batches are small, and handing one between threads costs more than it saves.
    for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Arrow's own allocator would be a third one that holds on to freed memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports and the write path both make many objects, and hardly any cycles.
    gc.set_threshold(50_000)
    try:
        app()
    except Refusal as refusal:
        from tarry_cli.alert_table import printable

        sys.exit("\n".join(map(printable, f"tarry: {refusal}".split("\n"))))
    finally:
        gc.freeze()  # Or Python spends a third of a short command on collecting as it exits.
