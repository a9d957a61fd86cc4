"""`make bench`: prints each measurement as it is made."""

import argparse
from collections.abc import Callable, Iterable

from bench import disk, formats, latency, queries
from bench.ingestion import Ingestion, Row
from bench.servers import running

PARTS: dict[str, Callable[[Ingestion], Iterable[Row]]] = {
    "ingestion": Ingestion.rows,
    "movement": Ingestion.movement_rows,
    "formats": formats.rows,
    "latency": latency.rows,
    "queries": queries.rows,
    "disk": lambda ingestion: disk.rows(ingestion.bench),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", nargs="+", default=[], choices=list(PARTS)[1:])
    options = parser.parse_args()
    with running() as bench:
        print(bench.describe(), end="\n\n")
        print("| Work | Tarry | Reference | Ratio | API's memory |\n|---|---|---|---|---|")
        ingestion = Ingestion(bench, options.seed)
        for name, part in PARTS.items():
            for row in () if name in options.skip else part(ingestion):
                print(f"| {' | '.join(row)} | {bench.api_peak_mb():.0f} MB |", flush=True)


main()
