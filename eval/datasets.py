"""The public data sets, read as visits. Their clocks have no time zone, so all are taken as UTC."""

import gzip
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tarry.domain.times import MINUTE, Micros, Span
from tarry.domain.visits import Leg, Visit

_LEAST_VISITS_A_DAY = 2
_HALF_HOUR = 30 * MINUTE


class Log(NamedTuple):
    days: list[date]
    zones: dict[str, list[Visit]]


class Dataset(NamedTuple):
    folder: str
    credit: str
    read: Callable[[Path], Log]
    long_training_days: int
    """14, or all that leave a day to test on."""


def visit(track_id: int, start: Micros, end: Micros | None) -> Visit:
    """Without an end it is a lost stay, which counts as a visit but has no length."""
    until = start if end is None else end
    leg = Leg(track_id, str(track_id), start, until, until)
    return Visit(0, 0, "stay", None, start, until, False, end is None, (leg,))


def witham(folder: Path) -> Log:
    rows = pl.read_csv(folder / "visits.csv", try_parse_dates=True)
    return _log(rows, _days(date(2026, 1, 5), 21))


def kasteren(folder: Path) -> Log:
    lines = (folder / "kasterenSenseData.txt").read_text().splitlines()
    fields = [line.split("\t")[:3] for line in lines if line[:1].isdigit()]
    rows = pl.DataFrame(fields, schema=["start", "end", "zone"], orient="row")
    times = pl.col("start", "end").str.to_datetime("%d-%b-%Y %H:%M:%S")
    return _log(rows.with_columns(times), _days(date(2008, 2, 25), 28))


def vast2016(folder: Path) -> Log:
    names = ["start", "type", "card", "floor", "place"]
    rows = (
        pl.read_csv(folder / "proxOut-MC2.csv.gz", new_columns=names, infer_schema=False)
        .select(pl.all().str.strip_chars())
        .with_columns(pl.col("start").str.to_datetime(), zone=pl.format("{}-{}", "floor", "place"))
        .sort("start", maintain_order=True)
        .with_columns(end=pl.col("start").shift(-1).over("card"))
    )
    return _log(rows, [day for day in _days(date(2016, 5, 31), 14) if day.weekday() < 5])


def calit2(folder: Path) -> tuple[Log, list[Span]]:
    """The people who came in, spread evenly over their half hour, and the known events."""
    counts = pl.read_csv(
        gzip.decompress((folder / "CalIt2.data.gz").read_bytes()),
        has_header=False,
        new_columns=["flow", "date", "time", "count"],
    )
    inflow = counts.filter(flow=9).select(_instant("time"), "count")
    starts = [
        end - _HALF_HOUR + (2 * person + 1) * _HALF_HOUR // (2 * count)
        for end, count in inflow.iter_rows()
        for person in range(count)
    ]
    events = pl.read_csv(
        folder / "CalIt2.events", has_header=False, new_columns=["date", "begins", "ends", "name"]
    ).select(_instant("begins"), _instant("ends"))
    visits = [visit(number, start, start) for number, start in enumerate(starts)]
    return Log(_days(date(2005, 7, 24), 105), {"door": visits}), events.rows()


DATASETS = [
    Dataset("witham", "Coppola, Krajnik, Duckett and Bellotto, ECAI 2016", witham, 14),
    Dataset("kasteren", "van Kasteren et al., UbiComp 2008", kasteren, 14),
    Dataset("vast2016", "VAST Challenge 2016, synthetic", vast2016, 9),
]
CALIT2_CREDIT = "Ihler, Hutchins and Smyth, KDD 2006"


def _log(rows: pl.DataFrame, days: list[date]) -> Log:
    kept = (
        rows.filter(pl.col("start").dt.date().is_in(days))
        .filter(pl.len().over("zone") >= _LEAST_VISITS_A_DAY * len(days))
        .sort("zone", "start", "end")
        .select("zone", pl.col("start", "end").dt.epoch("us"))
    )
    zones: dict[str, list[Visit]] = {}
    for number, (zone, start, end) in enumerate(kept.iter_rows()):
        zones.setdefault(zone, []).append(visit(number, start, end))
    return Log(days, zones)


def _days(first: date, count: int) -> list[date]:
    return [first + timedelta(days=number) for number in range(count)]


def _instant(column: str) -> pl.Expr:
    text = pl.format("{} {}", "date", column)
    return text.str.to_datetime("%m/%d/%y %H:%M:%S").dt.epoch("us").alias(column)
