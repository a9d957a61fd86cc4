"""Every other read and job, on the site that a soak has filled."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx

from bench import sites
from bench.load import seconds
from bench.servers import Bench
from tarry.domain.times import DAY, MINUTE, local_date, to_datetime

ALERTS = 1_000_000

_SITE = f"/sites/{sites.SITE}"

# A million real alerts would take hours to raise, so those of the soak are stored again and again.
_COPY_ALERTS = """
    WITH copies AS (
        INSERT INTO alerts (id, site_id, time, zone, rule, severity, status, finding)
        SELECT gen_random_uuid(), site_id, time - days * interval '1 day', zone, rule, severity,
               status, finding
        FROM generate_series(1, 100000) AS days, ({own}) AS own LIMIT {count} RETURNING *),
    records AS (
        INSERT INTO feed (site, stored_at, body)
        SELECT site, clock_timestamp(), body
        FROM generate_series(1, 100000), (SELECT * FROM feed LIMIT 1000) AS own LIMIT {count})
    INSERT INTO alert_rules SELECT id, time, site_id, rule, zone, severity, status FROM copies
"""


def rows(bench: Bench) -> Iterator[tuple[str, str]]:
    own = f"SELECT a.* FROM alerts a JOIN sites s ON s.id = site_id WHERE name = '{sites.SITE}'"
    bench.db.execute(_COPY_ALERTS.format(own=own, count=ALERTS))
    bench.settle()
    tables = ("positions", "visits", "alerts")
    yield "Stored", ", ".join(f"{bench.count(table):,} {table}" for table in tables)

    headers = {"Authorization": f"Bearer {bench.stack.admin_key}"}
    with httpx.Client(headers=headers, timeout=600, trust_env=False) as http:

        def read(path: str, query: dict[str, Any]) -> None:
            http.get(f"{bench.stack.url}/v1{path}", params=query).raise_for_status()

        for work, (path, query) in _reads(bench).items():
            taken = [seconds(partial(read, path, query)) for _ in range(3)]
            yield work, f"{1000 * statistics.median(taken):,.0f} ms"

    day = str(local_date(sites.stream_start(0), "UTC"))
    job = partial(sites.run_job, bench.client)
    for work, do in {
        "Training 2,000 rules": partial(sites.train_zones, bench.client, halls=10),
        "Back-test of the day": partial(job, "backtests", {"from": day, "to": day}),
        "`tarry --help`": partial(bench.command, "--help"),
    }.items():
        yield work, f"{seconds(do):.1f} s"


def _reads(bench: Bench) -> dict[str, tuple[str, dict[str, Any]]]:
    start = sites.stream_start(0)
    first, minute, last = (to_datetime(start + each).isoformat() for each in (0, MINUTE, 30 * DAY))
    month, day = {"from": first, "to": last}, {"day": first[:10]}
    visit = bench.client.call("GET", f"{_SITE}/visits", zone="z1", limit=1, **month)["items"][0]
    return {
        "100 sites": ("/sites", {}),
        "500 zones": (f"{_SITE}/zones", {}),
        "1,000 rules": (f"{_SITE}/rules", {}),
        "A month of hourly visits": (f"{_SITE}/zones/z1/metrics", {"metric": "visits", **month}),
        "A month of occupation": (f"{_SITE}/zones/z1/metrics", {"metric": "occupation", **month}),
        "1,000 visits to a zone": (f"{_SITE}/visits", {"zone": "z1", **month}),
        "1,000 visits to any zone": (f"{_SITE}/visits", month),
        "A rule's curve for a day": (f"{_SITE}/rules/z1:burst/curve", day),
        "Occupancy of all zones": (f"{_SITE}/occupancy", {}),
        "2,000 live tracks": (f"{_SITE}/tracks", {}),
        "A track's path": (
            f"{_SITE}/paths",
            {"track": visit["track"], "from": first, "to": minute},
        ),
        "A day's heat map": (f"{_SITE}/heat-map", day),
        "1,000 alerts": (f"{_SITE}/alerts", {}),
        "1,000 alerts of a zone": (f"{_SITE}/alerts", {"zone": "z1"}),
        "1,000 feed records, as OCSF": ("/alerts/feed", {"format": "ocsf"}),
        "1,000 entries of the audit trail": ("/audit", {}),
    }
