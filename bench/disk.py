"""What a real position takes on disk once TimescaleDB has compressed it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.ingestion import Row
from bench.servers import Bench

_PLAIN_ROW = 60


def rows(bench: Bench) -> Iterator[Row]:
    """The square's tracks are from 2012, so they have chunks of their own."""
    data = os.environ.get("TARRY_DATA_DIR", Path(__file__).parents[2] / "shared" / "data")
    tracks = Path(data, "lost", "tracks.csv.gz")
    if not (bench.timescale and tracks.exists()):
        print("Disk is not measured: it needs TimescaleDB, and TARRY_DATA_DIR.", file=sys.stderr)
        return
    bench.client.call("PUT", "/sites/lost", {"timezone": "Europe/Prague", "units": "px"})
    bench.command("import", str(tracks), "--site=lost")
    chunks = "show_chunks('positions', older_than => '2014-01-01'::timestamptz) AS chunk"
    bench.db.execute(f"SELECT compress_chunk(chunk) FROM {chunks}")
    size = bench.one(
        f"""SELECT sum(total_bytes) FROM chunks_detailed_size('positions'), {chunks}
            WHERE chunk = format('%I.%I', chunk_schema, chunk_name)::regclass"""
    )
    each = float(size) / bench.one("SELECT count(*) FROM positions WHERE time < '2014-01-01'")
    work = "Disk for a real position, compressed, with indexes"
    yield Row(work, f"{each:.1f} bytes", f"{_PLAIN_ROW} bytes, a row", f"{each / _PLAIN_ROW:.2f}")
