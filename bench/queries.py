"""Reads and jobs, on the site that ingestion has filled."""

import statistics
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from bench import scene, sites
from bench.ingestion import BATCH, Ingestion, Row, compared
from bench.load import seconds
from tarry.domain.times import DAY, local_date, to_datetime

_POSITIONS, _STREAMS = 30_000_000, 10
_PATH = f"/sites/{sites.SITE}"
_ZONE = "z0"

# A circle is the cheapest shape to test. At 10 frames a second, a longer gap than the zone's grace
# and one frame is a new visit. Ids are not joined, so a few more visits may be counted.
_FROM_RAW = """
    SELECT date_bin('1 hour', time, 'epoch'), count(*) FROM (
        SELECT time, time - lag(time) OVER (PARTITION BY track_id ORDER BY time) AS gap
        FROM positions WHERE time >= %(start)s AND time < %(end)s
          AND x BETWEEN %(x)s - %(r)s AND %(x)s + %(r)s
          AND (x - %(x)s) * (x - %(x)s) + (y - %(y)s) * (y - %(y)s) <= %(r)s * %(r)s) AS inside
    WHERE gap IS NULL OR gap > interval '2.1 s' GROUP BY 1
"""


def rows(ingestion: Ingestion) -> Iterator[Row]:
    bench = ingestion.bench
    first = ingestion.next_start()
    for _ in range(_STREAMS):
        ingestion.tarry(ingestion.large(_POSITIONS // _STREAMS // BATCH))
    bench.settle()
    yield _month(ingestion, to_datetime(first), to_datetime(first + 30 * DAY))

    stored = bench.count("positions")
    day = local_date(sites.stream_start(0), "UTC")
    days = {"from": str(day), "to": str(day + timedelta(days=199))}

    visits = bench.count("visits")
    for work, kind, body in (("Back-test", "backtests", days), ("Rebuild", "rebuilds", None)):
        rate = stored / seconds(partial(sites.run_job, bench.client, kind, body))
        yield compared(f"{work} of {stored:,} positions", rate, ingestion.orderly_rate, "ingestion")
    if bench.count("visits") != visits:
        raise RuntimeError("The rebuild changed the visits.")


def _month(ingestion: Ingestion, start: datetime, end: datetime) -> Row:
    bench, circle = ingestion.bench, scene.zones()[_ZONE]["circle"]
    month = {"from": start.isoformat(), "to": end.isoformat()}
    path = f"{_PATH}/zones/{_ZONE}/metrics"
    (x, y), radius = circle["center"], float(circle["radius"])
    values = {"start": start, "end": end, "x": x, "y": y, "r": radius}

    def ours() -> float:
        windows = bench.client.call("GET", path, metric="visits", **month)["items"]
        return float(sum(window["value"] for window in windows))

    def raw() -> float:
        return float(sum(count for _, count in bench.db.execute(_FROM_RAW, values)))

    if abs(ours() / raw() - 1) > 0.01:
        raise RuntimeError(f"Tarry counts {ours()} visits, and the raw positions give {raw()}.")
    quick = statistics.median(seconds(ours) for _ in range(21))
    slow = min(seconds(raw) for _ in range(3))
    sql = f"SELECT count(*) FROM positions WHERE time BETWEEN '{start}' AND '{end}'"
    work = f"A month of a zone's hourly visits, from {bench.one(sql):,} positions"
    return Row(work, f"{1000 * quick:.1f} ms", f"{1000 * slow:,.0f} ms, SQL", f"{slow / quick:.0f}")
