"""Alerts as a table for the terminal."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_STYLES = {"medium": "yellow", "high": "red", "critical": "bold red"}
_WIDTH_WHEN_PIPED = 10_000
"""So that each alert is one line, for grep."""


def print_alerts(records: Iterable[Any], timezone: str, with_action: bool = False) -> None:
    columns = ["action"] * with_action + ["time", "severity", "zone", "rule", "message"]
    console = Console()
    table = Table(box=box.SIMPLE_HEAD if console.is_terminal else None, pad_edge=False)
    for column in columns:
        table.add_column(column.title(), no_wrap=column in ("time", "severity"), overflow="fold")
    for record in records:
        time = datetime.fromisoformat(record["time"]).astimezone(ZoneInfo(timezone))
        cells = {**record, "time": f"{time:%Y-%m-%d %H:%M:%S}"}
        style = {"severity": _STYLES.get(record["severity"], "")}
        table.add_row(*(Text(printable(cells[c] or ""), style.get(c, "")) for c in columns))
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def printable(text: str) -> str:
    """An id from a file must not be able to steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
