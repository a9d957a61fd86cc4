"""Where one feature could undo another."""

from tests.api import IN, OUT, event, ok, samples


def test_a_badge_rule_takes_its_class_from_the_roster(site):
    site.zone("door")
    ok(site.request("PUT", "/roster", {"classes": {"A": "contractor"}}))
    site.rule("out", "exit_without_entry", "door", **{"class": "contractor"})
    site.post([event("A", 0, "exit", "door"), event("B", 0, "exit", "door")])
    assert [record["track"] for record in site.feed()] == ["A"]


def test_a_deleted_sources_visits_outlast_a_rebuild(site):
    site.usual()
    site.source("default", track_timeout=120)
    site.post(samples("A", IN, 0, 2) + samples("A", IN, 90, 92) + samples("A", OUT, 93, 99))
    before = site.visits()
    site.request("DELETE", "/sources/default").raise_for_status()
    site.run("rebuilds")
    assert (len(before), site.visits()) == (1, before)
