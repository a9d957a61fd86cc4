"""Sends a user's files to a site, as history."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.progress import Progress

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.times import FOREVER, Micros
from tarry_cli.alert_table import printable
from tarry_cli.client import Client
from tarry_ingestion.formats import Decoded, Reading, read_file

_ROWS_A_REQUEST = 20_000
_REJECTIONS_SHOWN = 10


@dataclass
class Uploaded:
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    oldest: Micros = FOREVER
    newest: Micros = 0


def upload(
    client: Client,
    site: str,
    source: str,
    files: Sequence[Path],
    reading: Reading,
    progress: Progress,
) -> Uploaded:
    total = Uploaded()
    for path in files:
        bar = progress.add_task(f"Reading {path.name}", total=1)
        try:
            for part in read_file(path, reading, _ROWS_A_REQUEST):
                for rejection in _send(client, site, source, part.decoded, total):
                    total.rejected += 1
                    if total.rejected <= _REJECTIONS_SHOWN:
                        progress.console.print(printable(f"{path.name}: skipped {rejection}"))
                progress.update(bar, completed=part.progress)
        except Refusal as refusal:
            raise Invalid(f"{path}: {refusal}") from None
    return total


def _send(client: Client, site: str, source: str, decoded: Decoded, total: Uploaded) -> list[str]:
    """Return why each rejected row was."""
    reasons, rows = [each.reason for each in decoded.rejected], decoded.rows
    if not rows.height:
        return reasons
    receipt = client.post_rows(site, rows.drop("row"), source=source, history=True)
    total.accepted += receipt["accepted"]
    total.duplicates += receipt["duplicates"]
    refused = [each["row"] for each in receipt["rejected"]]
    times = rows["time"].clone().scatter(refused, None).drop_nulls().to_numpy()
    total.oldest = int(times.min(initial=total.oldest))
    total.newest = int(times.max(initial=total.newest))
    return reasons + [
        f"data row {rows['row'][each['row']] + 1}: {each['reason']}" for each in receipt["rejected"]
    ]
