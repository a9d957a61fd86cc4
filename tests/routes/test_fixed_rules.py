"""The rules that users of video analytics and card readers expect."""

import pytest

from tests.api import DAY, SQUARE, badged, day, event, ok, samples, seconds, stay
from tests.running import eventually

HOUR = 3600
NIGHT = [{"from": "19:00", "to": "07:00"}]


def raised_live_and_in_a_backtest(site):
    tested = sorted((seconds(each["time"]), each["track"]) for each in site.backtest(-1, 7))
    assert tested == site.raised()
    return tested


def test_a_forbidden_zone_lets_in_the_allowed_classes(site):
    site.zone(polygon=SQUARE)
    ok(site.request("PUT", "/roster", {"classes": {"G": "guard"}}))
    site.rule("keep-out", "forbidden", allow=["guard"], severity="high")
    site.post(stay("G", 0, 5) + stay("V", 100, 5, **{"class": "visitor"}) + stay("unknown", 200, 5))
    assert raised_live_and_in_a_backtest(site) == [(100, "V"), (200, "unknown")]
    assert {alert["severity"] for alert in site.alerts()} == {"high"}


def test_a_zone_can_be_forbidden_to_one_class(site):
    site.zone(polygon=SQUARE)
    site.rule("no-cars", "forbidden", **{"class": "car"})
    site.post(stay("walker", 0, 5) + stay("van", 100, 5, **{"class": "car"}))
    assert raised_live_and_in_a_backtest(site) == [(100, "van")]


def test_a_schedule_is_local_and_runs_past_midnight(site):
    site.put(timezone="Europe/Paris").zone()
    site.rule("nights", "forbidden", schedule=NIGHT)
    visits = {"18:00": 8, "19:00": 9, "06:00": 20, "07:00": 21}
    site.one_by_one([event(name, hours * HOUR, "touch") for name, hours in visits.items()])
    assert [track for _, track in raised_live_and_in_a_backtest(site)] == ["19:00", "06:00"]


def test_a_schedule_knows_weekdays_and_holidays(site):
    site.put(holidays=[day(2)]).zone()
    site.rule("closed", "forbidden", schedule=[{"days": ["sun", "holiday"]}])
    site.post([event(f"day-{offset}", offset * DAY, "touch") for offset in range(7)])
    assert [track for _, track in raised_live_and_in_a_backtest(site)] == ["day-2", "day-6"]


def test_hours_may_be_written_as_people_write_them(site):
    site.zone()
    site.rule("days", "forbidden", schedule=[{"from": "9:00", "to": "24:00"}])
    site.post([event(f"{t}", t, "touch") for t in (-1, 0, 15 * HOUR - 1, 15 * HOUR)])
    assert [time for time, _ in site.raised()] == [0, 15 * HOUR - 1]


def test_someone_who_stays_on_is_raised_when_the_hours_begin(site):
    site.zone(polygon=SQUARE)
    site.rule("nights", "forbidden", schedule=NIGHT)
    site.one_by_one(stay("left", 10 * HOUR - 20, 3) + stay("stayed", 10 * HOUR - 3, 6))
    assert raised_live_and_in_a_backtest(site) == [(10 * HOUR, "stayed")]


def test_a_badge_that_stays_on_is_raised_though_nothing_more_arrives(site):
    site.zone()
    site.rule("nights", "forbidden", schedule=NIGHT)
    site.post([event("stayed", 10 * HOUR - 0.3, "enter")])
    assert eventually(site.raised, 10) == [(10 * HOUR, "stayed")]


def test_a_badge_that_leaves_as_the_hours_begin_was_never_there_in_them(site):
    site.zone()
    site.rule("nights", "forbidden", schedule=NIGHT)
    site.post(badged("punctual", 9 * HOUR, HOUR))
    assert raised_live_and_in_a_backtest(site) == []


def test_head_count_fires_with_the_one_too_many_and_not_for_a_handover(site):
    site.zone()
    site.rule("crowd", "head_count", limit=2)
    site.post(badged("A", 0, 500) + badged("B", 10, 90) + badged("C", 100, 400))
    assert site.feed() == []
    site.post(badged("D", 200, 50) + badged("E", 210, 10))
    [alert] = site.alerts()
    assert (seconds(alert["time"]), alert["message"]) == (200, "4 in z at once; the limit is 2.")


@pytest.mark.parametrize(
    ("units", "direction", "caught"),
    [
        ("m", "left_to_right", ["east"]),
        ("m", "right_to_left", ["west"]),
        ("m", "both", ["east", "west"]),
        ("px", "left_to_right", ["west"]),
    ],
)
def test_a_tripwire_counts_crossings_in_its_direction(site, units, direction, caught):
    site.put(units=units).zone(line={"start": [0, 0], "end": [0, 2], "direction": direction})
    site.rule("wire", "tripwire")
    walks = {"east": ((-1, 1), (1, 1)), "west": ((1, 1), (-1, 1)), "around": ((-1, 3), (1, 3))}
    for start, (track, (here, there)) in zip((0, 10, 20), walks.items(), strict=True):
        site.one_by_one(samples(track, here, start) + samples(track, there, start + 1))
    assert [track for _, track in raised_live_and_in_a_backtest(site)] == caught


def test_an_exit_without_entry_is_withdrawn_if_the_entry_was_only_late(site):
    site.zone()
    site.rule("slipped-in", "exit_without_entry")
    site.one_by_one([*badged("A", 0, 60), event("B", 100, "exit"), event("C", 200, "exit")])
    assert site.raised() == [(100, "B"), (200, "C")]
    site.post([event("C", 150, "enter")])
    assert raised_live_and_in_a_backtest(site) == [(100, "B")]


def test_an_entry_without_exit_is_known_at_the_next_entry_or_after_the_longest_stay(site):
    site.zone(max_stay=HOUR)
    site.rule("slipped-out", "entry_without_exit")
    entries = [event("twice", 0, "enter"), event("gone", 10, "enter")]
    site.one_by_one(entries + badged("twice", 100, 10) + badged("fine", 2 * HOUR, 10))
    assert raised_live_and_in_a_backtest(site) == [(100, "twice"), (HOUR + 10, "gone")]


def test_denials_count_by_badge_and_within_their_time(site):
    site.zone()
    site.rule("guessing", "repeated_denials", count=3, within=60)
    denials = {"fast": (0, 10, 20, 30), "slow": (0, 50, 100), "twice": (5, 15)}
    site.one_by_one([event(badge, t, "denied") for badge, times in denials.items() for t in times])
    assert raised_live_and_in_a_backtest(site) == [(20, "fast")]
    assert (site.alerts()[0]["message"], site.visits()) == (
        "Badge fast was denied at z 4 times.",
        [],
    )


def test_a_first_time_is_raised_once_and_not_for_those_whom_history_knows(site):
    site.zone()
    site.rule("newcomer", "first_time")
    site.post(badged("regular", 0, 60), history=True)
    site.one_by_one(badged("regular", DAY, 9) + badged("new", DAY, 9) + badged("new", 2 * DAY, 9))
    assert site.raised() == [(DAY, "new")]


@pytest.fixture
def door(site):
    site.zone(polygon=SQUARE)
    site.zone("reader")
    site.rule("tailgating", "tailgating", reader="reader")
    return site


def test_the_second_track_on_one_badge_is_a_tailgater(door):
    door.post([event("badge", 0, "touch", "reader")], source="reader")
    door.post(stay("holder", 1, 2) + stay("follower", 3, 2))
    assert raised_live_and_in_a_backtest(door) == [(3, "follower")]


def test_two_tracks_on_two_badges_are_no_alert(door):
    door.post([event("a", 0, "touch", "reader"), event("b", 2, "touch", "reader")], source="reader")
    door.post(stay("one", 1, 2) + stay("two", 3, 2))
    assert door.feed() == []


def test_a_denied_badge_opens_no_door_and_a_late_swipe_clears_its_track(door):
    door.post([event("a", 0, "denied", "reader")], source="reader")
    door.post(stay("one", 1, 2))
    door.post([event("b", 0.5, "touch", "reader")], source="reader")
    assert [record["action"] for record in door.feed()] == ["opened", "withdrawn"]
