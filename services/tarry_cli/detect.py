"""`tarry detect`: files in, alerts out, through the same services as a live site."""

import json
import sys
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from tarry.domain.errors import Invalid
from tarry.domain.rules.key_metrics import BaselineRule
from tarry.domain.times import local_date
from tarry_cli.alert_table import print_alerts
from tarry_cli.client import throwaway
from tarry_cli.progress import bars, follow
from tarry_cli.site_file import SiteFile
from tarry_cli.upload import upload
from tarry_ingestion.formats import Reading


def run(
    files: Sequence[Path], site: SiteFile, reading: Reading, train_until: date, as_json: bool
) -> None:
    path = f"/sites/{site.name}"
    with throwaway() as client, bars() as progress:
        site.put(client)
        rows = upload(client, site.name, _source(site), files, reading, progress)
        if not rows.accepted:
            raise Invalid("The files hold no usable row.")
        first, last = (local_date(time, site.timezone) for time in (rows.oldest, rows.newest))
        if train_until >= last:
            raise Invalid(f"--train-until leaves no day to watch: the data ends on {last}.")

        learned = any(isinstance(rule, BaselineRule) for rule in site.rules.values())
        # With fixed rules of its own, a site is worth watching even before anything is learned.
        needs_training = learned or not site.rules
        try:
            if train_until < first:
                raise Invalid(f"--train-until leaves nothing to learn from before {first}.")
            job = client.call(
                "POST", f"{path}/trainings", {"from": str(first), "to": str(train_until)}
            )
            skipped = follow(client, job["id"], progress, "Training")["skipped"]
        except Invalid as invalid:
            if needs_training:
                raise
            skipped = {"learned rules": str(invalid)}
        for rule, reason in skipped.items():
            progress.console.print(f"Left out {rule}: {reason}")

        watched = {"from": str(max(first, train_until + timedelta(days=1))), "to": str(last)}
        job = client.call("POST", f"{path}/backtests", watched)
        alerts = follow(client, job["id"], progress, "Detecting")["alerts"]

    if as_json:
        print(json.dumps(alerts, indent=1))
    elif alerts:
        print_alerts(alerts, site.timezone)
    print(
        f"{len(alerts):,} alerts from {watched['from']} to {last}. {rows.accepted:,} rows read, "
        f"{rows.duplicates:,} repeated, {rows.rejected:,} skipped.",
        file=sys.stderr if as_json else sys.stdout,
    )


def _source(site: SiteFile) -> str:
    """The files are all of one source: the one that the site file speaks of, if any."""
    named = {*site.sources, *(name for z in site.zones.values() for name in z.sources or ())}
    if len(named) > 1:
        raise Invalid(f"The files are read as one source, but the site names {len(named)}.")
    return named.pop() if named else "default"
