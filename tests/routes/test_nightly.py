"""Learned rules activate and retrain with no request."""

import pytest

from tarry.projection.writer import Writer
from tarry.store.database import connect
from tarry_cli.stack import Child, Supervisor
from tarry_training import nightly
from tests.api import day, ok, working_days
from tests.running import TARRY, eventually


@pytest.fixture
def plan(tarry, site):
    """Do what beat sets off, and wait for the site's jobs."""
    engine = connect(tarry.database_url)

    def plan():
        nightly.plan(Writer(engine))
        for job in site.items("/jobs"):
            site.job(job["id"])

    yield plan
    engine.dispose()


@pytest.fixture
def night_passes(tarry, site, plan):
    def passes():
        tarry.sql(
            """UPDATE models SET created_at = created_at - interval '25 hours'
               WHERE site_id = (SELECT id FROM sites WHERE name = %s)""",
            site.name,
        )
        plan()

    return passes


def state(site, rule="z:long-stay"):
    found = ok(site.request("GET", f"/rules/{rule}"))["state"]
    return (found["status"], found["days"], found["model"])


def test_rules_activate_by_themselves_after_the_seventh_day(site, plan):
    site.zone()
    site.post(working_days(0, 5))
    plan()
    assert state(site) == ("learning", 6, None)
    site.post(working_days(6, 6))
    plan()
    assert state(site) == ("active", 7, 1)


@pytest.mark.slow
def test_they_are_retrained_once_a_night_on_the_last_four_weeks(trained, plan, night_passes):
    trained.post(working_days(14, 39), history=True)
    plan()
    assert state(trained) == ("active", 14, 1)
    night_passes()
    plan()
    assert state(trained) == ("active", 28, 2)
    assert trained.items("/rules/z:long-stay/models")[-1]["from"] == day(12)


@pytest.mark.slow
def test_a_night_respects_exclusions_rollbacks_and_the_papers_method(fortnight, night_passes):
    fortnight.rule("paper", "baseline", metric="visits", alpha=3)
    fortnight.train(0, 13, exclude=[day(3)])
    ok(fortnight.request("POST", "/rules/z:burst/models/1/activate"))
    night_passes()
    assert state(fortnight) == ("active", 13, 2)
    assert state(fortnight, "z:burst") == state(fortnight, "paper") == ("active", 13, 1)


@pytest.mark.slow
def test_celery_beat_sets_off_the_training(fortnight, tarry, tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("beat", [*TARRY, "beat"], tarry.environment))
        eventually(lambda: state(fortnight) == ("active", 14, 1))
    assert [job["kind"] for job in fortnight.items("/jobs")] == ["nightly"]
