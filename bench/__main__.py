"""`make bench`: prints each measurement as it is made."""

import argparse
from itertools import chain

from bench import disk, formats, latency, queries
from bench.ingestion import Ingestion
from bench.servers import running


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    with running() as bench:
        print(bench.describe(), end="\n\n")
        print("| Work | Tarry | Reference | Ratio | API's memory |\n|---|---|---|---|---|")
        ingestion = Ingestion(bench, seed)
        for row in chain(
            ingestion.rows(),
            formats.rows(ingestion),
            latency.rows(ingestion),
            queries.rows(ingestion),
            ingestion.movement_rows(),
            disk.rows(bench),
        ):
            print(f"| {' | '.join(row)} | {bench.api_peak_mb():.0f} MB |", flush=True)


main()
