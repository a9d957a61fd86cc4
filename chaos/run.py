"""One run: load, kills, calm, and the audit."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random
from threading import Event
from typing import NamedTuple

from chaos import audit, kills, scenes
from chaos.client import PATIENCE_S, Client
from chaos.cluster import Cluster
from chaos.load import SITES, SOURCES, Admin, FeedReader, Source, configure


class Report(NamedTuple):
    facts: dict[str, object]
    faults: audit.Faults


def run(directory: Path, seed: int, kill_count: int) -> Report:
    started = time.monotonic()
    with Cluster(directory) as cluster, closing(Client(cluster)) as client:
        for site in SITES:
            configure(client, site)
        sources = [
            Source(client, Random(f"{seed} {site} {name}"), site, name)
            for site in SITES
            for name in SOURCES
        ]
        reader, admin = FeedReader(client), Admin(client, Random(f"{seed} jobs"))
        killed = _storm(cluster, Random(seed), kill_count, sources, reader, admin)
        backtest = _calm(cluster, client, sources, reader, admin)
        [(jobs, resumed)] = cluster.sql(
            "SELECT count(*), count(*) FILTER (WHERE attempts > 1) FROM jobs"
        )
        facts = {
            "database": cluster.database(),
            "seed": seed,
            "kills": _tally(Counter(sorted(killed))),
            "events acknowledged": len(audit.acknowledged(sources)),
            "requests sent again": _tally(Counter(sorted(client.retries))),
            "alerts expected": sum(len(source.expected) for source in sources),
            "feed records read": len(reader.records),
            "jobs": f"{jobs} (at least {resumed} cut short and run again)",
            "seconds": round(time.monotonic() - started),
        }
        faults = {
            **audit.events(cluster, sources),
            **audit.alerts(sources, reader.records, backtest),
            **audit.feed(cluster, reader.records),
            **audit.jobs(cluster, admin.jobs),
            "wrong answers": client.wrong_answers,
        }
    return Report(facts, faults)


def _storm(
    cluster: Cluster,
    random: Random,
    kill_count: int,
    sources: list[Source],
    reader: FeedReader,
    admin: Admin,
) -> list[str]:
    def taken() -> int:
        return sum(len(source.acknowledged) for source in sources)

    plan, stop = kills.plan(random, kill_count), Event()
    actors = [reader.run, admin.run, *(source.run for source in sources)]
    with ThreadPoolExecutor(len(actors)) as threads:
        running = [threads.submit(actor, stop) for actor in actors]
        try:
            for kind in plan:
                if any(each.done() for each in running):
                    break  # It has failed, and its result says why.
                kills.kill(cluster, random, kind, admin, taken)
        except BaseException:
            admin.client.close()
            raise
        finally:
            stop.set()
        for each in running:
            each.result()
    return plan


def _calm(
    cluster: Cluster, client: Client, sources: list[Source], reader: FeedReader, admin: Admin
) -> list[audit.Record]:
    """Let deadlines and jobs run out, and return the alerts of a back-test of the whole run."""

    def last_ones_are_reported() -> bool:
        reader.catch_up()
        return set(SITES) == {r["site"] for r in reader.records if r["track"] == "last-one-in"}

    _wait_for(last_ones_are_reported)
    whole_run = scenes.days(0, max(source.minutes for source in sources) // 1440)
    backtests = [admin.ask(site, "backtests", whole_run) for site in SITES]
    _wait_for(lambda: not cluster.sql("SELECT FROM jobs WHERE status IN ('queued', 'running')"))
    reader.catch_up()
    results = [client.call(["training"], "GET", f"/jobs/{job}")["result"] for job in backtests]
    return [alert for result in results if result for alert in result["alerts"]]


def _wait_for(condition: Callable[[], bool]) -> None:
    """Giving up is no error here, because the audit counts whatever is missing."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)


def _tally(counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{name}: {count}" for name, count in counts.items())
    return f"{sum(counts.values())} ({parts})"
