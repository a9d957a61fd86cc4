"""The failings of trackers, cameras and card readers."""

import os
import signal

from tests.api import DAY, IN, OUT, SQUARE, badged, event, ok, samples, seconds, stay
from tests.running import answers, eventually

HOUR = 3600
SUCCESSOR = samples("B", (5.2, 5), 11, 20) + samples("B", OUT, 21, 25)


def test_a_stay_survives_a_change_of_id(site):
    site.usual().one_by_one(samples("A", IN, 0, 9) + SUCCESSOR)
    [visit] = site.visits()
    assert (visit["track"], visit["tracks"], visit["duration"]) == ("A", ["A", "B"], 21)
    [alert] = site.feed()
    assert (alert["tracks"], seconds(alert["time"])) == (["A", "B"], 16)


def test_ids_are_not_joined_when_two_could_have_gone_before(site):
    site.usual().post(samples("A", IN, 0, 9) + samples("C", (5.4, 5), 0, 9) + SUCCESSOR)
    assert (len(site.visits()), site.feed()) == (3, [])


def test_ids_are_not_joined_in_pixels(site):
    site.put(units="px").usual().post(samples("A", IN, 0, 9) + SUCCESSOR)
    assert (len(site.visits()), site.feed()) == (2, [])


def ordinary_days(days):
    """Twelve stays of 10 to 32 s in each working day."""
    return [
        row
        for day in range(days)
        for n in range(12)
        for row in stay(f"{day}-{n}", day * DAY + n * 2400 + day * 97, 10 + (7 * n + 5 * day) % 23)
    ]


def stay_limit(site):
    rows = site.items("/rules/z:long-stay/thresholds")
    return max(row["threshold"] for row in rows if row["slot"] == 11)


def test_a_phantom_is_one_alert_and_hardly_moves_what_is_learned(site):
    site.zone(polygon=SQUARE)
    site.post(ordinary_days(14), history=True)
    site.train(0, 13)
    before = stay_limit(site)

    phantom = [samples("phantom", (2, 2), 13 * DAY + HOUR + t)[0] for t in range(0, 6 * HOUR, 10)]
    for first in range(0, len(phantom), 90):
        site.post(phantom[first : first + 90], source="other")
    assert [record["track"] for record in site.feed() if record["action"] == "opened"] == [
        "phantom"
    ]

    site.train(0, 13)
    assert before <= stay_limit(site) < 1.25 * before


def test_a_silent_source_is_one_alert_that_closes_when_it_returns(site):
    site.source("camera", heartbeat=0.5)
    [opened] = eventually(site.feed)
    assert (opened["source"], opened["rule"]) == ("camera", ":silent-source")
    assert ok(site.request("GET", "/sources/camera"))["state"]["silent"]

    site.post([], source="camera")
    first, second = site.feed()[:2]
    assert (second["action"], second["alert_id"]) == ("closed", first["alert_id"])


def test_an_outage_is_not_learned_as_an_empty_zone(site, tarry):
    site.zone(polygon=SQUARE)
    rows = [row for row in ordinary_days(14) if not "2026-03-09" <= row["time"] < "2026-03-12"]
    site.post(rows, source=site.name, history=True)

    def usual_visits():
        site.train(0, 13)
        return sum(row["mean"] for row in site.items("/rules/z:burst/thresholds")[:288])

    taken_as_empty = usual_visits()
    # Only the wall clock makes outages, so one in the past has to be written in.
    tarry.sql(
        """INSERT INTO outages SELECT id, gen_random_uuid(), '2026-03-09', '2026-03-12'
           FROM sources WHERE name = %s""",
        site.name,
    )
    windows_a_visit_is_in = 6
    assert taken_as_empty < 11 * windows_a_visit_is_in < usual_visits()


def test_entries_to_a_forbidden_zone_are_counted_by_person(site):
    site.zone(polygon=SQUARE)
    site.rule("keep-out", "forbidden")
    for start in (0, 15, 30, 45):
        site.one_by_one(stay("A", start, 3))
    site.post(stay("B", 52, 3))
    assert [(alert["track"], alert["count"]) for alert in site.alerts()] == [("A", 4), ("B", 1)]


def test_an_ordinary_visit_at_night_is_raised_on_entry(site):
    site.zone(polygon=SQUARE)
    site.post(ordinary_days(14), history=True)
    site.train(0, 13)
    site.post(samples("night", IN, 14 * DAY - 6 * HOUR))
    [alert] = site.feed()
    assert (alert["rule"], alert["track"]) == ("z:unusual-time", "night")
    assert "at 03:00 nobody usually comes" in alert["message"]


def test_with_one_day_of_data_a_rule_says_how_far_it_has_learned(site):
    site.zone(polygon=SQUARE)
    site.post(ordinary_days(1))
    state = ok(site.request("GET", "/rules/z:unusual-time"))["state"]
    assert (state["status"], state["days"], state["days_needed"]) == ("learning", 1, 7)


def test_a_badge_that_stays_is_raised_by_a_deadline_that_survives_a_restart(site, tarry):
    site.zone()
    site.rule("limit", "limit", metric="max_duration", limit=1.5)
    site.post([event("badge", 0, "enter")], source="door-in")
    os.kill(int((tarry.directory / "run" / "api.pid").read_text()), signal.SIGKILL)
    eventually(lambda: answers(tarry.url))

    assert eventually(site.raised) == [(1.5, "badge")]
    site.post([event("badge", 600, "exit")], source="door-out")
    assert site.spans() == [(0, 600)]
    assert len(site.feed()) == 1


def test_an_exit_that_arrives_late_withdraws_what_the_deadline_raised(site):
    site.zone()
    site.rule("limit", "limit", metric="max_duration", limit=0.2)
    site.post([event("badge", 0, "enter")])
    eventually(site.feed)
    site.post([event("badge", 0.1, "exit")])
    assert [record["action"] for record in site.feed()] == ["opened", "withdrawn"]


def test_a_second_enter_loses_the_stay_but_not_its_alert(site):
    site.zone()
    site.rule("limit", "limit", metric="max_duration", limit=15)
    site.one_by_one([event("badge", 0, "enter"), *badged("badge", 100, 10)])
    assert [(each["lost"], each["duration"]) for each in site.visits()] == [
        (True, None),
        (False, 10),
    ]
    assert site.raised() == [(15, "badge")]
    metrics = ("visits", "mean_duration", "occupation")
    assert [site.values(metric, 0, 3600) for metric in metrics] == [[2], [10], [10 / 3600]]
