"""`python -m chaos`. It exits with 0 only if nothing at all went wrong."""

import logging
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from chaos.client import Stuck
from chaos.run import run

_EXAMPLES = 5


def main(
    seed: Annotated[int, typer.Option(help="Fixes the load and the order of kills.")] = 0,
    kills: Annotated[int, typer.Option(min=1, max=1000)] = 100,
) -> None:
    """Kill Tarry's processes at random under load, on throwaway servers, and count the damage."""
    # The supervisor would warn of each death.
    logging.basicConfig(level=logging.ERROR)
    directory = Path(tempfile.mkdtemp(prefix="tarry-chaos-"))
    print(f"Making {kills} kills. Logs are in {directory / 'logs'}, and stay if anything fails.")
    sys.stdout.flush()
    try:
        facts, faults = run(directory, seed, kills)
    except Stuck as stuck:
        sys.exit(str(stuck))
    for name, fact in facts.items():
        print(f"{name:<26}{fact}")
    print()
    for name, found in faults.items():
        print(f"{name:<26}{len(found)}")
        for example in found[:_EXAMPLES]:
            print(f"    {example}")
    if any(faults.values()):
        sys.exit(1)
    shutil.rmtree(directory)


if __name__ == "__main__":
    typer.run(main)
