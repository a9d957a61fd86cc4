"""`make bench`: prints each measurement as it is made."""

import argparse

from bench.ingestion import Ingestion
from bench.servers import running


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    with running() as bench:
        print(bench.describe(), end="\n\n")
        print("| Work | Tarry | Reference | Ratio |\n|---|---|---|---|")
        for row in Ingestion(bench, seed).rows():
            print(f"| {' | '.join(row)} |", flush=True)
        print(f"\nThe API process peaked at {bench.api_peak_mb():.0f} MB.")


main()
