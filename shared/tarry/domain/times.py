"""Instants and lengths of time, as whole microseconds: exact, and cheap in columns."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

Micros = int
"""A length of time, or an instant as the time since the Unix epoch."""

Span = tuple[Micros, Micros]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 36_500 * DAY * 70
"""Later than any event, yet a date that Python and PostgreSQL can hold."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def from_seconds(seconds: float) -> Micros:
    return round(seconds * SECOND)


def from_datetime(moment: datetime) -> Micros:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(instant: Micros) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


def local_date(instant: Micros, timezone: str) -> date:
    return to_datetime(instant).astimezone(ZoneInfo(timezone)).date()


def local_days(first: date, last: date, timezone: str) -> Span:
    """From the first day's local midnight to the one that ends the last day."""
    zone = ZoneInfo(timezone)
    return (
        from_datetime(datetime.combine(first, time(), zone)),
        from_datetime(datetime.combine(last + timedelta(days=1), time(), zone)),
    )


def merge_spans(spans: Iterable[Span], gap: Micros = 0) -> list[Span]:
    """Sorted, disjoint spans. Those no more than `gap` apart become one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if not merged or start > merged[-1][1] + gap:
            merged.append((start, end))
        elif end > merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
    return merged


def spoken(seconds: float) -> str:
    """A duration as a guard would say it."""
    if seconds < 120:
        return f"{round(seconds, 1):g} s"
    if seconds < 2 * 3600:
        return f"{round(seconds / 60, 1):g} min"
    return f"{round(seconds / 3600, 1):g} h"
