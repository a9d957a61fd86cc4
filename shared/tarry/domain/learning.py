"""Which days a zone learns from."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from itertools import pairwise

READY_DAYS = 7
"""Learned rules activate by themselves once they have seen this many days, weekends and all."""

NIGHTLY_DAYS = 28

_LONGEST_BREAK_DAYS = 4


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(days=offset) for offset in range((last - first).days + 1)]


def observed_days(active: Sequence[date], first_visit: date | None) -> list[date]:
    """The days on which a zone was watched, from the sorted days on which its site had events.

    A long weekend without events is a site at rest, and worth learning. After that it is more
    likely a site that was not connected. Nor is a zone known to be watched until its first visit.
    """
    if first_visit is None:
        return []
    days = set(active)
    for before, after in pairwise(active):
        if (after - before).days <= _LONGEST_BREAK_DAYS + 1:
            days.update(days_between(before, after))
    return sorted(day for day in days if day >= first_visit)


def nightly_days(observed: Sequence[date], today: date, excluded: Collection[date]) -> list[date]:
    return [day for day in observed if day < today and day not in excluded][-NIGHTLY_DAYS:]
