"""Weekly hours on a site's local clock."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from tarry.domain.settings import Settings
from tarry.domain.times import Micros, from_datetime, local_date

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday"]

_DAYS: tuple[Day, ...] = get_args(Day)


def _clock(text: str) -> str:
    """7:00 and 07:00:00 are 07:00."""
    match = re.fullmatch(r"((?:[01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)(?::00)?", text)
    if not match:
        raise ValueError("must be a time on the 24-hour clock, such as 19:00")
    return match[1].zfill(5)


def _not_the_days_end(clock: str) -> str:
    if clock == "24:00":
        raise ValueError("must be before 24:00: write 00:00 on the day after")
    return clock


Clock = Annotated[str, AfterValidator(_clock), Field(examples=["19:00"])]


class Hours(Settings):
    """From a time on each of some days until the clock next shows `to`, even past midnight."""

    days: list[Day] = Field(
        list(_DAYS), min_length=1, max_length=8, description="A holiday is also its weekday."
    )
    from_: Annotated[Clock, AfterValidator(_not_the_days_end)] = Field("00:00", alias="from")
    to: Clock = "00:00"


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
        since_midnight = timedelta(hours=int(clock[:2]), minutes=int(clock[3:]))
        return from_datetime(datetime.combine(day, time(), zone) + since_midnight)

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
