"""Windows on clocks that change, by an hour, by half of one, or at midnight."""

from datetime import date
from itertools import pairwise
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from tarry.domain.times import DAY, SECOND, local_days, to_datetime
from tarry.domain.windows import Grid

CHANGES = [
    ("Europe/Paris", date(2026, 3, 29)),
    ("Europe/Paris", date(2026, 10, 25)),
    ("Australia/Lord_Howe", date(2026, 4, 5)),
    ("Australia/Lord_Howe", date(2026, 10, 4)),
    ("America/Havana", date(2026, 3, 8)),
    ("America/Havana", date(2026, 11, 1)),
    ("America/Santiago", date(2026, 4, 4)),
    ("Asia/Kathmandu", date(2026, 6, 1)),
    ("Pacific/Kiritimati", date(2026, 6, 1)),
]
shifts = st.sampled_from([60, 300, 900, 2700, 3600, 7200, 14_400, 86_400])


@given(st.sampled_from(CHANGES), shifts)
def test_fixed_windows_tile_a_local_day_and_are_numbered_by_its_clock(change, shift):
    timezone, day = change
    start, end = local_days(day, day, timezone)
    windows = Grid(timezone, shift, shift).stepping_through(start, end)
    assert (windows[0].start, windows[-1].end) == (start, end)
    assert all(before.end == after.start for before, after in pairwise(windows))
    for window in windows:
        clock = to_datetime(window.start).astimezone(ZoneInfo(timezone))
        slot = (clock.hour * 3600 + clock.minute * 60) // shift + 1
        assert (window.day, window.slot) == (day, slot)


@given(st.sampled_from(CHANGES), shifts, st.integers(0, 90), st.integers(0, DAY))
def test_an_instant_touches_exactly_the_windows_that_hold_it(change, shift, more, offset):
    timezone, day = change
    grid = Grid(timezone, min(shift + 60 * more, 86_400), shift)
    instant = local_days(day, day, timezone)[0] + offset
    nearby = grid.stepping_through(instant - DAY, instant + DAY + 3600 * SECOND)
    holding = [window for window in nearby if window.start <= instant < window.end]
    assert list(grid.touching(instant, instant)) == holding
