"""`tarry detect`: files in, alerts out, through the same services as a live site."""

import json
import sys
from datetime import date, timedelta
from typing import Any, NamedTuple

from rich.progress import Progress

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.rules.key_metrics import BaselineRule
from tarry.domain.rules.movement import MovementRule
from tarry.domain.times import local_date
from tarry_cli.alert_table import print_alerts
from tarry_cli.client import Client
from tarry_cli.console import throwaway
from tarry_cli.progress import bars, follow
from tarry_cli.site_file import SiteFile
from tarry_cli.upload import Files, upload
from tarry_training.requests import MAX_DAYS

_DAY = timedelta(days=1)


class Detected(NamedTuple):
    alerts: list[Any]
    summary: str


def run(files: Files, site: SiteFile, train_until: date, as_json: bool, serve: bool) -> None:
    with throwaway(serve) as client:
        with bars() as progress:
            alerts, summary = detect(client, files, site, train_until, progress)
        if as_json:
            print(json.dumps(alerts, indent=1))
        elif alerts:
            print_alerts(alerts, site.timezone)
        print(summary, file=sys.stderr if as_json else sys.stdout)


def detect(
    client: Client, files: Files, site: SiteFile, train_until: date, progress: Progress
) -> Detected:
    site.model_copy(update={"retention_days": None}).put(client)  # Or old rows would be rejected.
    cameras = site.source_names
    if len(cameras) == 1 and not files.source:
        files = files._replace(source=cameras[0])
    rows = upload(client, site.name, files, progress, cameras)
    first, last = (local_date(time, site.timezone) for time in (rows.oldest, rows.newest))
    if train_until >= last:
        raise Invalid(f"--train-until leaves no day to watch: the data ends on {last}.")

    try:
        skipped = _train(client, site, first, train_until, progress)
    except Refusal as refusal:
        # With fixed rules of its own, a site is worth watching even before anything is learned.
        learned = (isinstance(rule, BaselineRule | MovementRule) for rule in site.rules.values())
        if not site.rules or any(learned):
            raise
        skipped = {"learned rules": str(refusal)}
    for reason in dict.fromkeys(skipped.values()):
        rules = ", ".join(rule for rule in skipped if skipped[rule] == reason)
        progress.console.print(f"Left out {rules}: {reason}")

    watched_from = max(first, train_until + _DAY)
    alerts = _backtest(client, site, watched_from, last, progress)
    return Detected(
        alerts,
        f"{len(alerts):,} alert{'s' * (len(alerts) != 1)} from {watched_from} to {last}. {rows}",
    )


def _train(client: Client, site: SiteFile, first: date, last: date, progress: Progress) -> Any:
    """Return why each rule that was not trained was not."""
    if last < first:
        raise Invalid(f"--train-until leaves nothing to learn from: the data starts on {first}.")
    days = {"from": str(max(first, last - (MAX_DAYS - 1) * _DAY)), "to": str(last)}
    job = client.call("POST", f"/sites/{site.name}/trainings", days)
    return follow(client, job["id"], progress, "Training")["skipped"]


def _backtest(
    client: Client, site: SiteFile, first: date, last: date, progress: Progress
) -> list[Any]:
    alerts = []
    while first <= last:
        days = {"from": str(first), "to": str(min(last, first + (MAX_DAYS - 1) * _DAY))}
        job = client.call("POST", f"/sites/{site.name}/backtests", days)
        alerts += follow(client, job["id"], progress, "Detecting")["alerts"]
        first += MAX_DAYS * _DAY
    return [{**alert, "id": number} for number, alert in enumerate(alerts, 1)]
