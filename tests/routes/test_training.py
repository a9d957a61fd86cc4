"""Trainings on request, the models that they make, and the alerts of those."""

import pytest

from tests.api import DAY, SQUARE, badged, day, event, ok, refused, samples, seconds, working_days

AUTOMATIC = ["z:burst", "z:long-stay", "z:occupation", "z:unusual-time"]
SEVERITIES = ["low", "medium", "high", "critical"]


def state(site, rule="z:long-stay"):
    return ok(site.request("GET", f"/rules/{rule}"))["state"]


def at_ten(site, rule="z:long-stay"):
    """The highest threshold of the hour from 10:00."""
    return max(r["threshold"] for r in site.items(f"/rules/{rule}/thresholds") if r["slot"] == 11)


def finish_jobs(site):
    site.result(site.items("/jobs")[0]["id"])


def test_a_zone_gets_four_rules_that_learn_and_one_training_activates_them(fortnight):
    rules = fortnight.items("/rules", zone="z")
    assert [(r["name"], r["state"]["status"]) for r in rules] == [
        (r, "learning") for r in AUTOMATIC
    ]
    assert fortnight.items("/rules/z:burst/thresholds") == []

    result = fortnight.train(0, 13)
    assert result == {"trained": {r: {"model": 1, "days": 14} for r in AUTOMATIC}, "skipped": {}}
    assert {rule["state"]["status"] for rule in fortnight.items("/rules")} == {"active"}
    thresholds = "/rules/z:burst/thresholds"
    assert fortnight.items(thresholds, limit=100) == fortnight.items(thresholds)
    assert fortnight.backtest(0, 13) == []


def test_jobs_are_listed_newest_first_with_their_progress_and_can_be_deleted(trained, http):
    trained.backtest(0, 0)
    backtest, training = trained.items("/jobs", limit=1)
    assert (trained.items("/backtests"), trained.items("/trainings")) == ([backtest], [training])
    assert (training["status"], training["progress"], training["error"]) == ("succeeded", 1, None)
    assert training["request"] == {"from": day(0), "to": day(13), "exclude": []}
    ok(http.delete(f"/v1/jobs/{training['id']}"))
    refused(http.get(f"/v1/jobs/{training['id']}"), 404)
    assert state(trained)["status"] == "active"


def test_four_days_are_enough_and_three_fail_with_the_reason(fortnight):
    job = ok(fortnight.request("POST", "/trainings", {"from": day(0), "to": day(2)}))
    assert "needs 4 days of data, and zone z has 3" in fortnight.job(job["id"])["error"]
    assert len(fortnight.train(0, 3)["trained"]) == 4


def test_a_zone_that_nobody_has_visited_is_skipped_and_holds_up_no_other(fortnight):
    fortnight.zone("attic")
    result = fortnight.train(0, 13)
    assert (sorted(result["trained"]), len(result["skipped"])) == (AUTOMATIC, 4)


def test_excluding_every_day_with_data_is_refused(fortnight):
    body = {"from": day(13), "to": day(20), "exclude": [day(13)]}
    assert "excluded days" in refused(fortnight.request("POST", "/trainings", body), 422)


def test_an_excluded_day_does_not_count_and_alpha_changes_without_a_training(site):
    site.zone(learn=False)
    site.post([row for n, s in enumerate((10, 900, 30)) for row in badged("A", n * DAY + 3600, s)])
    site.rule("paper", "baseline", metric="max_duration", method="mean_sigma")
    assert state(site, "paper")["status"] == "untrained"
    site.train(0, 2, exclude=[day(1)])
    assert at_ten(site, "paper") == 20 + 3 * 10
    site.rule("paper", "baseline", metric="max_duration", alpha=1)
    assert at_ten(site, "paper") == 20 + 10
    site.rule("paper", "baseline", metric="visits", alpha=1)
    assert state(site, "paper")["status"] == "untrained"


def test_a_rule_for_a_class_learns_from_that_class_alone(site):
    site.zone(learn=False)
    ok(site.request("PUT", "/roster", {"classes": {"A": "staff"}}))
    site.post(badged("A", 3600, 10) + badged("B", 3600, 500))
    site.rule("paper", "baseline", metric="max_duration", alpha=3, **{"class": "staff"})
    site.train(0, 0)
    assert at_ten(site, "paper") == 10


@pytest.mark.parametrize("metric", ["visits", "max_duration", "mean_duration", "occupation"])
@pytest.mark.parametrize("method", ["calibrated", "mean_sigma"])
def test_each_method_on_each_metric_catches_a_crowd_that_lingers(fortnight, method, metric):
    fortnight.zone(learn=False)
    fortnight.rule("own", "baseline", metric=metric, method=method)
    fortnight.train(0, 13)
    crowd = [row for n in range(15) for row in badged(f"c{n}", 14 * DAY + 3600 + n, 1800)]
    fortnight.post([*crowd, event("later", 15 * DAY, "denied")])
    assert {alert["rule"] for alert in fortnight.alerts()} == {"own"}


def test_models_are_versioned_and_can_be_rolled_back(trained, long_stay):
    first = at_ten(trained)
    trained.train(0, 4)
    assert at_ten(trained) != first
    ok(trained.request("POST", "/rules/z:long-stay/models/1/activate"))
    models = trained.items("/rules/z:long-stay/models", limit=1)
    assert [(m["version"], m["active"], m["to"]) for m in models] == [
        (1, True, day(13)),
        (2, False, day(4)),
    ]
    trained.post(long_stay)
    [alert] = trained.alerts()
    assert (at_ten(trained), alert["versions"]["model"]) == (first, 1)
    assert trained.items("/changes")[-1]["kind"] == "rollback"
    refused(trained.request("POST", f"/rules/z:long-stay/models/{10**30}/activate"), 404)


def test_a_fixed_rule_has_no_thresholds_to_list(room):
    assert "learns nothing" in refused(room.request("GET", "/rules/limit/thresholds"), 409)


def test_a_larger_budget_lowers_thresholds_without_another_request(trained):
    strict = at_ten(trained)
    trained.put(budget=10)
    finish_jobs(trained)
    assert at_ten(trained) < strict
    trained.zone(budget=0.01)
    finish_jobs(trained)
    assert at_ten(trained) > strict


def test_a_new_shape_is_learned_from_the_same_days(site):
    site.zone(polygon=SQUARE)
    site.rule("paper", "baseline", metric="max_duration", alpha=3)
    site.post(samples("A", (5, 5), 3600, 3609) + samples("A", (15, 5), 3610, 3630), history=True)
    site.train(0, 0)
    assert at_ten(site, "paper") == 10
    site.zone(polygon=[[0, 0], [20, 0], [20, 10], [0, 10]])
    finish_jobs(site)
    assert (at_ten(site, "paper"), state(site, "paper")["model"]) == (30, 2)


def test_learning_can_be_switched_off_for_a_zone(trained, long_stay):
    trained.zone(learn=False)
    trained.post(long_stay)
    assert (trained.items("/rules"), trained.feed()) == ([], [])


def test_a_holiday_is_judged_as_a_day_off(site):
    site.put(holidays=[day(22)]).zone()
    for monday in (0, 7, 14):
        site.post(working_days(monday, monday + 4), history=True)
    site.train(0, 18)
    site.post(badged("A", 21 * DAY + 3600, 600) + badged("A", 22 * DAY + 3600, 600))
    monday, holiday = site.alerts()
    assert ("on weekdays" in monday["message"], "on weekends" in holiday["message"]) == (True, True)


def test_an_alert_explains_itself_and_grows_more_severe_with_its_rarity(trained):
    trained.zone(polygon=SQUARE)
    finish_jobs(trained)
    start = 14 * DAY + 3600
    for first in range(start, start + 600, 10):
        trained.post(samples("A", (5, 5), first, first + 9))
    records = trained.feed()
    assert len({record["alert_id"] for record in records}) == 1
    first, last = records[0], records[-1]
    assert first["message"].startswith("Track A at z for ")
    assert "at 10:00 stays are usually under " in first["message"]
    assert first["threshold"] < first["value"] == seconds(first["time"]) - start
    ranks = [SEVERITIES.index(record["severity"]) for record in records]
    assert ranks == sorted(ranks)
    assert (ranks[0] < ranks[-1], first["rarity_days"] < last["rarity_days"]) == (True, True)


def test_an_incident_that_trips_several_rules_is_one_alert_found_under_each(trained):
    trained.post(badged("burglar", 14 * DAY - 6 * 3600, 1800))
    [alert] = trained.alerts()
    assert set(alert["rules"]) >= {"z:unusual-time", "z:long-stay"}
    assert alert["track"] == "burglar"
    for rule in alert["rules"]:
        assert [each["alert_id"] for each in trained.items("/alerts", rule=rule)] == [
            alert["alert_id"]
        ]
    assert [each["rules"] for each in trained.backtest(14, 14)] == [alert["rules"]]


def test_a_stay_closed_as_false_is_learned_and_one_closed_as_true_is_not(trained, long_stay):
    before = at_ten(trained)
    trained.post(working_days(14, 14) + long_stay)
    [alert] = trained.alerts()

    def limit_after(verdict):
        ok(trained.http.post(f"/v1/alerts/{alert['alert_id']}/close", json={"verdict": verdict}))
        trained.train(0, 14)
        return at_ten(trained)

    assert limit_after(True) < 1.1 * before < limit_after(False)
