"""Every other job, read, write and command, on the site that a soak has filled."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from bench import scene, sites
from bench.load import seconds
from bench.servers import Bench
from tarry.domain.times import DAY, MINUTE, SECOND, to_datetime
from tarry_cli.client import Client
from tarry_cli.stack import Stack

ALERTS = 1_000_000

Works = dict[str, Callable[[], object]]

_PATIENCE_S = 90
_SITE, _QUIET = f"/sites/{sites.SITE}", "/sites/quiet-0"
_EARLIER, _FIRST, _MINUTE, _MONTH = (
    to_datetime(sites.stream_start(0) + each).isoformat()
    for each in (-10_000 * SECOND, 0, MINUTE, 30 * DAY)
)

# A million real alerts would take hours to raise. So one is stored for each second before the soak,
# in each zone by turns.
_COPY_ALERTS = f"""
    WITH copies AS (
        INSERT INTO alerts (id, site_id, time, zone, rule, severity, status, finding)
        SELECT gen_random_uuid(), (SELECT id FROM sites WHERE name = '{sites.SITE}'), instant(at),
               'z' || n % 500, 'z' || n % 500 || ':burst', severity, status,
               (finding || jsonb_build_object('time', at))::json
        FROM (SELECT severity, status, finding::jsonb FROM alerts LIMIT 1) AS one,
             generate_series(1, {ALERTS}::bigint) AS n,
             LATERAL (SELECT {sites.stream_start(0)} - n * {SECOND} AS at) AS _
        RETURNING id, time, site_id, rule, zone, severity, status),
    records AS (
        INSERT INTO feed (site, stored_at, body)
        SELECT '{sites.SITE}', clock_timestamp(), body
        FROM (SELECT body FROM feed LIMIT 1) AS one, generate_series(1, {ALERTS}))
    INSERT INTO alert_rules SELECT * FROM copies
"""


def rows(bench: Bench) -> Iterator[tuple[str, str]]:
    client = bench.client
    visits = client.call("GET", f"{_SITE}/visits", limit=21, **{"from": _FIRST})["items"]
    bench.db.execute(_COPY_ALERTS)
    bench.db.execute("VACUUM ANALYZE alerts, alert_rules, feed")
    counts = [f"{bench.count(table):,} {table}" for table in ("tracks", "visits", "alerts")]
    size = bench.one("SELECT pg_size_pretty(pg_database_size(current_database()))")
    yield "Stored", f"{', '.join(counts)}, in {size}"
    yield from _timed(_jobs(client, visits.pop()))

    headers = {"Authorization": f"Bearer {bench.stack.admin_key}"}
    with httpx.Client(headers=headers, timeout=_PATIENCE_S, trust_env=False) as http:

        def read(path: str, query: dict[str, Any]) -> None:
            url = bench.stack.url + (path if path in ("/metrics", "/readyz") else f"/v1{path}")
            http.get(url, params=query).raise_for_status()

        reads = _reads([visit["track"] for visit in visits])
        yield from _timed({work: partial(read, *each) for work, each in reads.items()}, times=3)
    doctor = partial(bench.command, "doctor", f"--data-dir={bench.stack.data_dir}")
    yield from _timed(
        {"`tarry --help`": partial(bench.command, "--help"), "`tarry doctor`": doctor}
    )
    with TemporaryDirectory(prefix="tarry-bench-") as directory:
        _, warm = (_start_up(Path(directory)) for _ in range(2))
    yield "A warm `tarry up`, with no data", f"{1000 * warm:,.0f} ms"
    yield from _timed(_writes(client))


def _timed(works: Works, times: int = 1) -> Iterator[tuple[str, str]]:
    for work, do in works.items():
        try:
            yield work, f"{1000 * statistics.median(seconds(do) for _ in range(times)):,.0f} ms"
        except Exception as error:  # The other rows took a whole soak to set up.
            yield work, f"Failed: {error!r}"


def _jobs(client: Client, visit: dict[str, Any]) -> Works:
    """Each ask is timed until its site has no job left."""

    def ask(method: str, site: str, path: str, body: object) -> None:
        client.call(method, site + path, body)
        deadline = time.monotonic() + _PATIENCE_S
        while (job := client.call("GET", f"{site}/jobs", limit=1)["items"][0])["progress"] < 1:
            if job["error"] or time.monotonic() > deadline:
                client.call("DELETE", f"/jobs/{job['id']}")
                raise RuntimeError(job["error"] or f"{job['progress']:.0%} done in {_PATIENCE_S} s")
            time.sleep(0.05)

    day, track = _FIRST[:10], {"source": visit["source"], "track": visit["track"]}
    budget, circle = scene.zones()["z1"] | {"budget": 2}, scene.zones()["z0"]
    return {
        "Training 2,000 rules": partial(sites.train_zones, client, halls=10),
        "Erasing a track": partial(ask, "POST", _SITE, "/erasures", track),
        "A zone's new budget, and its refit": partial(ask, "PUT", _SITE, "/zones/z1", budget),
        "A quiet site's new zone, and its rebuild": partial(ask, "PUT", _QUIET, "/zones/a", circle),
        "Back-test of the day": partial(ask, "POST", _SITE, "/backtests", {"from": day, "to": day}),
    }


def _reads(tracks: list[str]) -> dict[str, tuple[str, dict[str, Any]]]:
    month, day = {"from": _FIRST, "to": _MONTH}, {"day": _FIRST[:10]}
    metrics, csv = f"{_SITE}/zones/z1/metrics", {"format": "csv", **month}
    return {
        "100 sites": ("/sites", {}),
        "500 zones": (f"{_SITE}/zones", {}),
        "50 sources": (f"{_SITE}/sources", {}),
        "1,000 rules": (f"{_SITE}/rules", {}),
        "A rule's thresholds": (f"{_SITE}/rules/z1:burst/thresholds", {}),
        "A rule's curve for a day": (f"{_SITE}/rules/z1:burst/curve", day),
        "A month of hourly visits": (metrics, {"metric": "visits", **month}),
        "A month of occupation": (metrics, {"metric": "occupation", **month}),
        "A month of minutes, as CSV": (metrics, {"metric": "visits", "width": 60, **csv}),
        "1,000 visits to a zone": (f"{_SITE}/visits", {"zone": "z1", **month}),
        "1,000 visits to any zone": (f"{_SITE}/visits", month),
        "A minute's visits, as CSV": (f"{_SITE}/visits", csv | {"to": _MINUTE}),
        "Occupancy of all zones": (f"{_SITE}/occupancy", {"at": _MINUTE}),
        "2,000 live tracks": (f"{_SITE}/tracks", {}),
        "20 tracks' paths": (f"{_SITE}/paths", {"track": tracks, "from": _FIRST, "to": _MINUTE}),
        "The same, asked for a month": (f"{_SITE}/paths", {"track": tracks, **month}),
        "A day's heat map": (f"{_SITE}/heat-map", day),
        "A quiet site's heat map": (f"{_QUIET}/heat-map", day),
        "1,000 alerts": (f"{_SITE}/alerts", {}),
        "1,000 alerts of a zone": (f"{_SITE}/alerts", {"zone": "z1"}),
        "1,000 open alerts of a rule": (f"{_SITE}/alerts", {"rule": "z1:burst", "status": "open"}),
        "10,000 alerts, as CSV": (f"{_SITE}/alerts", csv | {"from": _EARLIER, "to": _FIRST}),
        "1,000 feed records, as OCSF": ("/alerts/feed", {"format": "ocsf"}),
        "A quiet site's feed": ("/alerts/feed", {"site": "quiet-0"}),
        "1,000 changes": (f"{_SITE}/changes", {}),
        "1,000 entries of the audit trail": ("/audit", {}),
        "Prometheus's scrape": ("/metrics", {}),
        "Readiness": ("/readyz", {}),
    }


def _writes(client: Client) -> Works:
    alert = client.call("GET", f"{_SITE}/alerts", status="open", limit=1)["items"][0]["alert_id"]
    silence = {"zone": "z2", "until": "2100-01-01T00:00:00Z"}
    calls: dict[str, tuple[Any, ...]] = {
        "Closing an alert": ("POST", f"/alerts/{alert}/close", {"verdict": False}),
        "A test alert": ("POST", f"{_SITE}/alerts/test"),
        "A silence": ("POST", f"{_SITE}/silences", silence),
        "A new key": ("POST", "/keys", {"name": "cameras", "scopes": ["ingest"]}),
        "A new rule": ("PUT", f"{_SITE}/rules/shut", {"kind": "forbidden", "zone": "z3"}),
        "Deleting a quiet site": ("DELETE", _QUIET),
        # Last, since nothing waits for the rebuild that it starts.
        "Redrawing a zone, less its rebuild": ("PUT", f"{_SITE}/zones/z1", scene.zones()["z0"]),
    }
    return {work: partial(client.call, *call) for work, call in calls.items()}


def _start_up(directory: Path) -> float:
    began = time.perf_counter()
    with Stack(directory, throwaway=True):
        return time.perf_counter() - began
