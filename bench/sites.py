"""The site to measure on: 50 zones, each with its four learned rules trained and a fixed limit."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from rich.progress import Progress

from bench import scene
from tarry.domain.times import (
    DAY,
    MINUTE,
    SECOND,
    Micros,
    local_days,
)
from tarry_cli.client import Client
from tarry_cli.progress import follow

SITE = "hall"
VAULT = "vault"
"""A forbidden zone outside the hall, and its rule."""

_TRAINING_DAYS = 4
_VISITS_A_ZONE_DAY = 330
_OPENS, _CLOSES = 600 * MINUTE, 620 * MINUTE
_FIRST_DAY = date(2026, 1, 5)


def _stream_day(number: int) -> date:
    return _FIRST_DAY + timedelta(days=_TRAINING_DAYS + number)


def stream_start(number: int) -> Micros:
    """Each stream has a day of its own, at the time of day that the rules have learned."""
    day = _stream_day(number)
    return local_days(day, day, "UTC")[0] + _OPENS


def prepare(client: Client, halls: int = 1) -> None:
    path, zones = f"/sites/{SITE}", scene.zones(halls)
    client.call("PUT", path, {"timezone": "UTC"})
    for zone, shape in zones.items():
        client.call("PUT", f"{path}/zones/{zone}", shape)
        limit = {"kind": "limit", "zone": zone, "metric": "max_duration", "limit": 60}
        client.call("PUT", f"{path}/rules/{zone}", limit)
    add_vault(client, SITE)
    for part in _past_stays(list(zones), _FIRST_DAY, _stream_day(-1)).iter_slices(20_000):
        client.post_rows(SITE, part, source="past", history=True)
    train_zones(client, halls)


def add_vault(client: Client, site: str) -> None:
    vault = {"polygon": [[-1, -20], [100, -20], [100, -10], [-1, -10]], "learn": False}
    client.call("PUT", f"/sites/{site}/zones/{VAULT}", vault)
    client.call("PUT", f"/sites/{site}/rules/{VAULT}", {"kind": "forbidden", "zone": VAULT})


def train_zones(client: Client, halls: int) -> None:
    _train(client, _FIRST_DAY, _stream_day(-1), rules=4 * len(scene.zones(halls)))


def add_movement_rule(client: Client, stream: int) -> None:
    """Trained on this stream and the next, too few days to retrain the zones' rules."""
    client.call("PUT", f"/sites/{SITE}/rules/movement", {"kind": "movement"})
    _train(client, _stream_day(stream), _stream_day(stream + 1), rules=1)


def run_job(client: Client, kind: str, body: object = None) -> Any:
    job = client.call("POST", f"/sites/{SITE}/{kind}", body)
    return follow(client, job["id"], Progress(disable=True), "")


def _train(client: Client, first: date, last: date, rules: int) -> None:
    trained = run_job(client, "trainings", {"from": str(first), "to": str(last)})["trained"]
    if len(trained) != rules:
        raise RuntimeError(f"{len(trained)} rules were trained, and not {rules}.")


def _past_stays(zones: list[str], first: date, last: date) -> pl.DataFrame:
    """Stays like the crowd's, in the time that it fills."""
    rng = np.random.default_rng(1)
    count = len(zones) * _TRAINING_DAYS * _VISITS_A_ZONE_DAY
    start = local_days(first, last, "UTC")[0] + rng.integers(_TRAINING_DAYS, size=count) * DAY
    start += rng.integers(_OPENS, _CLOSES, count)
    stays = pl.DataFrame({"track": np.arange(count).astype(str), "zone": rng.choice(zones, count)})
    length = (rng.lognormal(1.5, 0.8, count) * SECOND).astype(np.int64)
    enters = stays.with_columns(time=start, type=pl.lit("enter"))
    return pl.concat([enters, stays.with_columns(time=start + length, type=pl.lit("exit"))]).sort(
        "time"
    )
