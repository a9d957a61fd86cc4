"""Chooses victims among the cluster's own processes, and kills them outright."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random

import psutil

from chaos.client import PATIENCE_S, Stuck
from chaos.cluster import INGESTION, WORKERS, Cluster
from chaos.load import Admin

KINDS = (
    *INGESTION,
    "alerting",
    "another service",
    "worker",
    "pool child",
    "redis",
    "postmaster",
    "backend",
)

_LONGEST_PAUSE_S = 1.0


def plan(random: Random, kills: int) -> list[str]:
    """Shuffled rounds, so that even a short run meets every kind."""

    def rounds() -> Iterator[str]:
        while True:
            yield from random.sample(KINDS, len(KINDS))

    return list(islice(rounds(), kills))


def kill(
    cluster: Cluster, random: Random, kind: str, admin: Admin, taken: Callable[[], int]
) -> None:
    """Most kills wait until more events have been `taken`. The others land on a recovery."""
    choice, deadline = random.randrange(1 << 30), time.monotonic() + PATIENCE_S
    before = taken() if random.random() < 0.75 else -1
    time.sleep(random.uniform(0, _LONGEST_PAUSE_S))
    if kind in ("worker", "pool child"):
        admin.keep_workers_busy()
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            if taken() > before and (victims := _candidates(cluster, kind, choice)):
                victims[choice % len(victims)].kill()
                return
        time.sleep(0.05)
    raise Stuck(f"For {PATIENCE_S} s no event was taken, or there was no {kind} to kill.")


def _candidates(cluster: Cluster, kind: str, choice: int) -> list[psutil.Process]:
    match kind:
        case "postmaster":
            return [cluster.process("postgres")]
        case "backend":
            children = cluster.process("postgres").children()
            return [each for each in children if "tarry tarry [local]" in " ".join(each.cmdline())]
        case "redis":
            return [cluster.process("redis")]
        case "worker":
            return [each for each in map(cluster.process, WORKERS) if each.children()]
        case "pool child":
            return [child for name in WORKERS for child in cluster.process(name).children()]
    name = ("training", "admin", "metrics")[choice % 3] if kind == "another service" else kind
    return [cluster.process(name)] if cluster.answers(name) else []
