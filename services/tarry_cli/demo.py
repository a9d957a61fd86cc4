"""`tarry demo`: the experiment of Le et al. on the simulated office, through the public API."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl
from rich.progress import Progress

from tarry.domain.times import spoken
from tarry.simulator import Attack, Day, Office, drawing, simulate
from tarry_cli.alert_table import print_alerts
from tarry_cli.client import Client
from tarry_cli.console import throwaway
from tarry_cli.progress import bars, follow
from tarry_cli.site_file import SiteFile

SITE = "office"

_PATH = f"/sites/{SITE}"
_PAPERS_WINDOWS = {"max_duration": {"width": 3600}, "visits": {"width": 1800, "shift": 300}}


def run(seed: int, serve: bool) -> None:
    office = simulate(seed)
    with throwaway(serve) as client:
        with bars() as progress:
            feed, papers_alerts = experiment(client, office, progress)
        _report(office, feed, papers_alerts)


def _report(office: Office, feed: Sequence[Any], papers_alerts: Sequence[Any]) -> None:
    print("\nThe feed, as a SIEM pulls it from /v1/alerts/feed:")
    print_alerts(feed, office.timezone, with_action=True)

    attacks = [day.attack for day in office.days if day.attack]
    for method, alerts in (("Tarry", standing(feed)), ("The paper's μ + 3σ", papers_alerts)):
        print(f"{method}:")
        for attack in attacks:
            print(f"  {_outcome(attack, alerts)}")
        others = [each for each in alerts if not any(is_about(each, a) for a in attacks)]
        print(f"  Other alerts on those two days, in {len(office.zones)} zones: {len(others)}")


def experiment(client: Client, office: Office, progress: Progress) -> tuple[list[Any], list[Any]]:
    """The feed under the default rules, and what the paper's rules make of the same days."""
    normal = [day for day in office.days if not day.attack]
    attacked = [day for day in office.days if day.attack]
    described = {"timezone": office.timezone, "zones": office.zones, "roster": office.roster}
    SiteFile.model_validate({"name": SITE, **described}).put(client)
    plan = {"image": b64encode(drawing.floor_plan()).decode(), "extent": drawing.EXTENT}
    client.call("PUT", f"{_PATH}/plan", plan)
    for day in progress.track(normal, description=f"Importing {len(normal)} normal days"):
        for rows in (day.positions, day.events):
            _post(client, rows, history=True)
    training = {"from": str(normal[0].date), "to": str(normal[-1].date)}
    follow(client, client.call("POST", f"{_PATH}/trainings", training)["id"], progress, "Training")

    for rows in progress.track(_in_batches(attacked), description="Replaying the attack days"):
        _post(client, rows)
    feed = list(client.items("/alerts/feed", site=SITE))
    return feed, _as_published(client, office, normal, attacked, progress)


def _in_batches(days: Sequence[Day]) -> list[pl.DataFrame]:
    batch = pl.col("time").dt.truncate("5m").alias("batch")
    parts = [
        part
        for day in days
        for rows in (day.positions, day.events)
        for part in rows.with_columns(batch).partition_by("batch", include_key=False)
    ]
    return sorted(parts, key=lambda part: part["time"][0])


def _post(client: Client, rows: pl.DataFrame, history: bool = False) -> None:
    for (source,), part in rows.partition_by("source", as_dict=True, include_key=False).items():
        client.post_rows(SITE, part, source=source, history=history)


def _as_published(
    client: Client,
    office: Office,
    normal: Sequence[Day],
    attacked: Sequence[Day],
    progress: Progress,
) -> list[Any]:
    names = []
    for zone in office.zones:
        for metric, window in _PAPERS_WINDOWS.items():
            rule = {"kind": "baseline", "zone": zone, "metric": metric, "window": window}
            names.append(f"{zone}.{metric}")
            client.call("PUT", f"{_PATH}/rules/{names[-1]}", {**rule, "method": "mean_sigma"})
    dates = pl.date_range(normal[0].date, normal[-1].date, eager=True)
    weekends = [str(date) for date in dates if date.weekday() >= 5]
    days = {"from": str(dates[0]), "to": str(dates[-1]), "exclude": weekends}
    job = client.call("POST", f"{_PATH}/trainings", days)
    follow(client, job["id"], progress, "Training the paper's rules")
    days = {"from": str(attacked[0].date), "to": str(attacked[-1].date)}
    job = client.call("POST", f"{_PATH}/backtests", days)
    alerts = follow(client, job["id"], progress, "Back-testing them")["alerts"]
    return [alert for alert in alerts if alert["rule"] in names]


def standing(feed: Sequence[Any]) -> list[Any]:
    """The latest record of each alert that has not been withdrawn."""
    latest = {record["alert_id"]: record for record in feed}
    return [record for record in latest.values() if record["action"] != "withdrawn"]


def is_about(alert: Any, attack: Attack) -> bool:
    """Raised in the attack's zone while the intruder was there."""
    time = datetime.fromisoformat(alert["time"])
    return bool(alert["zone"] == attack.zone and attack.start <= time <= attack.end)


def _outcome(attack: Attack, alerts: Sequence[Any]) -> str:
    times = [datetime.fromisoformat(each["time"]) for each in alerts if is_about(each, attack)]
    if not times:
        return f"MISSED: the attack at {attack.zone}"
    delay, length = ((time - attack.start).total_seconds() for time in (min(times), attack.end))
    return f"Caught the attack at {attack.zone} {spoken(delay)} into its {spoken(length)}"
