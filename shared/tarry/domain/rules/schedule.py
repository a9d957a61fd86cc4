"""Weekly hours on a site's local clock."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import Field

from tarry.domain.settings import Settings
from tarry.domain.times import Micros, from_datetime, local_date

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday"]

_DAYS: tuple[Day, ...] = get_args(Day)
_CLOCK = r"^([01][0-9]|2[0-3]):[0-5][0-9]$"


class Hours(Settings):
    """From a time on each of some days until the clock next shows `to`, even past midnight."""

    days: list[Day] = Field(
        list(_DAYS), min_length=1, max_length=8, description="A holiday is also its weekday."
    )
    from_: str = Field("00:00", alias="from", pattern=_CLOCK)
    to: str = Field("00:00", pattern=_CLOCK)


def first_within(
    schedule: Sequence[Hours],
    start: Micros,
    until: Micros,
    timezone: str,
    holidays: frozenset[date],
) -> Micros | None:
    """The first instant from `start` to `until` that is within the schedule."""
    zone = ZoneInfo(timezone)

    def instant(day: date, clock: str) -> Micros:
        return from_datetime(datetime.combine(day, time.fromisoformat(clock), zone))

    day, last_day = local_date(start, timezone) - timedelta(days=1), local_date(until, timezone)
    while day <= last_day:
        hits = []
        for hours in schedule:
            if _DAYS[day.weekday()] in hours.days or ("holiday" in hours.days and day in holidays):
                opens = instant(day, hours.from_)
                closes = instant(day + timedelta(days=hours.to <= hours.from_), hours.to)
                if opens <= until and start < closes:
                    hits.append(max(opens, start))
        if hits:
            return min(hits)
        day += timedelta(days=1)
    return None
