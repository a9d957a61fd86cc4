"""What operators do with alerts, and what the feed says of it."""

from datetime import UTC, datetime, timedelta

from tests.api import at, badged, event, ok, refused, seconds
from tests.running import eventually

LATER = "2100-01-01T00:00:00Z"


def act(site, alert, action, **body):
    return site.http.post(f"/v1/alerts/{alert['alert_id']}/{action}", json=body or None)


def test_each_step_of_triage_is_one_feed_record_with_its_actor(room, alert):
    for _ in range(2):
        ok(act(room, alert, "acknowledge"))
    ok(act(room, alert, "close", verdict=False, comment="A repair."))
    ok(act(room, alert, "close", verdict=True))
    assert [(r["action"], r["status"], r["verdict"], r["actor"]) for r in room.feed()] == [
        ("opened", "open", None, None),
        ("updated", "acknowledged", None, "admin"),
        ("closed", "closed", False, "admin"),
        ("updated", "closed", True, "admin"),
    ]
    now = ok(room.http.get(f"/v1/alerts/{alert['alert_id']}"))
    assert (now["verdict"], now["comment"], len(now["episodes"])) == (True, "A repair.", 1)
    assert "closed" in refused(act(room, alert, "acknowledge"), 409)


def test_closing_needs_a_verdict(room, alert):
    assert refused(act(room, alert, "close", comment="Seen."), 422).startswith("verdict: ")


def test_a_withdrawn_alert_cannot_be_judged(room, alert):
    room.post([event("A", 5, "exit")])
    assert "withdrawn" in refused(act(room, alert, "close", verdict=True), 409)


def test_alerts_are_listed_newest_first_and_filtered(room, alert):
    room.zone("vault")
    room.rule("keep-out", "forbidden", "vault", severity="high")
    room.post(badged("B", 100, 20) + badged("C", 200, 5, "vault"))
    ok(act(room, alert, "acknowledge"))

    def tracks(**query):
        return "".join(each["track"] for each in room.items("/alerts", limit=1, **query))

    assert (tracks(), tracks(zone="z"), tracks(rule="keep-out")) == ("CBA", "BA", "C")
    assert (tracks(status="open"), tracks(severity="high"), tracks(to=at(115))) == ("CB", "C", "A")


def test_a_feed_cursor_waits_at_the_end_for_what_comes_next(room, alert):
    def pull(after):
        return ok(room.http.get("/v1/alerts/feed", params={"site": room.name, "after": after}))

    cursor = pull("")["next_cursor"]
    assert pull(cursor) == {"items": [], "next_cursor": cursor, "has_more": False}
    room.post(badged("B", 100, 20) + badged("C", 200, 20))
    assert [record["track"] for record in pull(cursor)["items"]] == ["B", "C"]
    assert room.items("/v1/alerts/feed", site=room.name, limit=1) == room.feed()


def silence(site, **body):
    return ok(site.request("POST", "/silences", {"until": LATER, **body}))


def test_a_silence_is_announced_keeps_alerts_off_the_feed_and_can_be_ended(room):
    made = silence(room, zone="z", comment="Repairs.")
    assert room.items("/silences") == [ok(room.request("GET", f"/silences/{made['id']}"))] == [made]
    room.post(badged("quiet", 0, 20))
    assert [each["track"] for each in room.items("/alerts", status="silenced")] == ["quiet"]

    ok(room.request("DELETE", f"/silences/{made['id']}"))
    room.post(badged("loud", 100, 20))
    assert [(r["action"], r["rule"], r["actor"], r["track"]) for r in room.feed()] == [
        ("opened", ":silence", "admin", None),
        ("closed", ":silence", "admin", None),
        ("opened", "limit", None, "loud"),
    ]
    refused(room.request("GET", f"/silences/{made['id']}"), 404)


def test_a_silence_covers_only_what_it_names(room):
    room.rule("keep-out", "forbidden")
    silence(room, rule="keep-out", track="cleaner")
    room.post(badged("cleaner", 0, 20) + badged("other", 100, 5))
    assert [(r["rule"], r["track"]) for r in room.feed()[1:]] == [
        ("limit", "cleaner"),
        ("keep-out", "other"),
    ]


def test_a_silence_that_has_not_begun_covers_nothing(room):
    silence(room, **{"from": "2099-01-01T00:00:00Z"})
    room.post(badged("A", 0, 20))
    announcement, raised = room.feed()
    assert "from 2099-01-01" in announcement["message"]
    assert seconds(raised["time"]) == 15


def test_a_silence_ends_by_itself_and_says_so(room):
    silence(room, until=at(datetime.now(UTC) + timedelta(seconds=2)))
    [ended] = eventually(lambda: room.feed()[1:])
    assert (ended["action"], ended["actor"], room.items("/silences")) == ("closed", None, [])


def test_silences_page_with_the_soonest_to_end_first(room):
    ids = [silence(room, until=f"{year}-01-01T00:00:00Z")["id"] for year in (2102, 2101, 2100)]
    assert [each["id"] for each in room.items("/silences", limit=1)] == ids[::-1]
