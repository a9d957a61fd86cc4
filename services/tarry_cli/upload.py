"""Sends a user's files to a site, as history."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from rich.progress import Progress

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.limits import MAX_BODY_BYTES
from tarry.domain.times import FOREVER, Micros
from tarry_cli.alert_table import printable
from tarry_cli.client import Client, Rows
from tarry_ingestion.formats import POSITIONS, Reading, read_file

_ROWS_A_REQUEST = 50_000
_EVENTS_A_REQUEST = 10_000
"""Each costs the server far more than a position, and live requests wait behind it."""
_REJECTIONS_SHOWN = 10


class Files(NamedTuple):
    paths: Sequence[Path]
    reading: Reading
    source: str | None = None
    """Of the rows that name none."""
    encoding: str = "utf-8"


@dataclass
class Uploaded:
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    oldest: Micros = FOREVER
    newest: Micros = 0

    def __str__(self) -> str:
        return (
            f"{self.accepted:,} rows read, {self.duplicates:,} repeated, {self.rejected:,} skipped."
        )


class _Request(NamedTuple):
    rows: pl.DataFrame
    body: Rows | None
    unreadable: Sequence[str]
    progress: float


def upload(
    client: Client, site: str, files: Files, progress: Progress, cameras: Sequence[str] = ()
) -> Uploaded:
    """Where the site names `cameras`, positions must say which is theirs."""
    total = Uploaded()
    for path in files.paths:
        bar, shown = progress.add_task(f"Reading {printable(path.name)}", total=1), 0
        try:
            for request in _ahead(_requests(path, files, cameras)):
                reasons = [*request.unreadable, *_send(client, site, files, request, total)]
                for reason in reasons[: max(_REJECTIONS_SHOWN - shown, 0)]:
                    progress.console.print(printable(f"{path.name}: skipped {reason}"))
                shown += len(reasons)
                total.rejected += len(reasons)
                progress.update(bar, completed=request.progress)
        except Refusal as refusal:
            raise Invalid(f"{path}: {refusal}") from None
        progress.update(bar, completed=1)
    if not total.accepted and not total.duplicates:
        raise Invalid("The files hold no usable row.")
    return total


def _ahead(requests: Iterator[_Request]) -> Iterator[_Request]:
    """Makes the next while this one is sent. Two at once could overtake, and late rows are slow."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, requests, None)
        while request := coming.result():
            coming = reader.submit(next, requests, None)
            yield request


def _requests(path: Path, files: Files, cameras: Sequence[str]) -> Iterator[_Request]:
    for part in read_file(path, files.reading, _ROWS_A_REQUEST, files.encoding):
        rows, reasons = part.decoded.rows, [each.reason for each in part.decoded.rejected]
        if "source" in rows.columns and not rows["source"].count():
            rows = rows.drop("source")
        unnamed = rows["source"].has_nulls() if "source" in rows.columns else rows.height
        if part.layout is POSITIONS and unnamed and cameras and not files.source:
            raise Invalid(
                f"The site names its sources ({', '.join(cameras[:5])}), and these positions "
                "name none. Give them a source column, or say which with --source."
            )
        size = _ROWS_A_REQUEST if part.layout is POSITIONS else _EVENTS_A_REQUEST
        for each in rows.iter_slices(size):
            for fitting, body in _encoded(each, files.source):
                yield _Request(fitting, body, reasons, part.progress)
                reasons = []
        if reasons:
            yield _Request(rows, None, reasons, part.progress)


def _encoded(rows: pl.DataFrame, source: str | None) -> Iterator[tuple[pl.DataFrame, Rows]]:
    if "source" in rows.columns:
        rows = rows.with_columns(pl.col("source").fill_null(source or "default"))
    body = Rows.of(rows.drop("row"))
    if len(body.content) <= MAX_BODY_BYTES // 2:
        yield rows, body
        return
    for half in rows.iter_slices((rows.height + 1) // 2):
        yield from _encoded(half, source)


def _send(client: Client, site: str, files: Files, request: _Request, total: Uploaded) -> list[str]:
    """Return why each rejected row was."""
    if request.body is None:
        return []
    rows, query = request.rows, dict[str, Any](history=True)
    if files.source and "source" not in rows.columns:
        query["source"] = files.source
    receipt = client.post_rows(site, request.body, **query)
    total.accepted += receipt["accepted"]
    total.duplicates += receipt["duplicates"]
    refused = [each["row"] for each in receipt["rejected"]]
    times = rows["time"].clone().scatter(refused, None).drop_nulls().to_numpy()
    total.oldest = int(times.min(initial=total.oldest))
    total.newest = int(times.max(initial=total.newest))
    # Both events of a finished visit come from one row.
    reasons = dict(
        zip(rows["row"].gather(refused), (e["reason"] for e in receipt["rejected"]), strict=True)
    )
    return [f"data row {row + 1}: {reason}" for row, reason in reasons.items()]
