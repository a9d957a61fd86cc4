from datetime import date, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tarry.simulator import simulate


@pytest.fixture(scope="module")
def office():
    return simulate(seed=1)


def seconds_at_the_printer(office, day):
    x, y = office.zones["printer"]["circle"]["center"]
    return (
        day.positions.filter((pl.col("x") - x) ** 2 + (pl.col("y") - y) ** 2 <= 0.25)
        .group_by("track")
        .agg(seconds=(pl.col("time").max() - pl.col("time").min()).dt.total_seconds())
    )


def test_a_seed_decides_everything():
    first, again, other = (simulate(seed, normal_days=0).days[1] for seed in (5, 5, 6))
    assert first.positions.equals(again.positions)
    assert first.events.equals(again.events)
    assert not first.events.equals(other.events)


def test_nine_normal_working_days_come_before_the_two_attacks(office):
    zones = [day.attack and day.attack.zone for day in office.days]
    assert zones == [None] * 9 + ["printer", "server-room"]
    assert all(day.date.weekday() < 5 for day in office.days)


def test_a_first_day_on_a_weekend_moves_to_monday():
    assert simulate(1, date(2026, 6, 6), normal_days=0).days[0].date == date(2026, 6, 8)


def test_each_day_is_sorted_and_free_of_repeats(office):
    for day in office.days:
        assert day.positions.columns == ["source", "track", "time", "x", "y", "class"]
        assert day.events.columns == ["source", "track", "time", "zone", "type"]
        assert 15_000 < day.positions.height < 45_000
        for frame in (day.positions, day.events):
            assert frame["time"].dtype == pl.Datetime("us", "UTC")
            assert frame["time"].is_sorted()
            assert not frame.select("track", "time").is_duplicated().any()


def test_only_administrators_enter_the_server_room_and_each_comes_out(office):
    events = pl.concat(day.events for day in office.days).filter(zone="server-room")
    for (badge,), own in events.group_by("track"):
        assert office.roster[badge] == "administrator"
        assert own["type"].to_list() == ["enter", "exit"] * (own.height // 2)


def test_normal_stays_at_the_printer_last_tens_of_seconds_with_a_long_tail(office):
    stays = pl.concat(seconds_at_the_printer(office, day) for day in office.days[:9])["seconds"]
    assert 10 < stays.median() < 40
    assert 4 * stays.median() < stays.max() < 400


def test_the_intruder_spends_about_ten_minutes_at_the_printer(office):
    day = office.days[9]
    stay = seconds_at_the_printer(office, day).filter(track=day.attack.track)["seconds"].item()
    assert 530 < stay < 670


def test_the_server_room_intruder_enters_four_times(office):
    day = office.days[10]
    own = day.events.filter(track=day.attack.track)
    assert own["type"].to_list() == ["enter", "exit"] * 4
    assert (own["time"][0], own["time"][-1]) == (day.attack.start, day.attack.end)
    assert own["time"][-1] - own["time"][-2] > timedelta(minutes=30)


@pytest.mark.parametrize("seed", range(5))
def test_the_attacks_fall_in_the_papers_hours_in_summer_too(seed):
    office = simulate(seed, date(2026, 7, 6), normal_days=0)
    for day, hour in zip(office.days, (15, 17), strict=True):
        for moment in (day.attack.start, day.attack.end):
            assert moment.astimezone(ZoneInfo(office.timezone)).hour == hour
