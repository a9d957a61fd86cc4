"""Jobs outlive their workers, their messages and the broker. A held lock makes one long."""

import pytest
from redis import Redis

from tarry_training.broker import RUN_JOBS, create_celery
from tests.api import SQUARE, Site, day, event, ok, stay
from tests.failures.rig import WORKERS
from tests.monitoring.watching import lines
from tests.running import eventually
from tests.stack.processes import survivors

TODAY = {"from": day(0), "to": day(0)}

pytestmark = pytest.mark.slow


def ask_for_backtest(site):
    return ok(site.request("POST", "/backtests", TODAY))["id"]


def tracks(result):
    return [alert["track"] for alert in result["alerts"]]


def attempts(rig, job):
    return rig.sql("SELECT attempts FROM jobs WHERE id = %s", job)[0][0]


def test_without_redis_ingestion_and_alerts_go_on_and_a_job_waits_for_it(rig, site):
    site.usual().zone("vault")
    site.rule("lingering", "limit", "vault", metric="max_duration", limit=1)
    with rig.killed("redis"):
        site.post(stay("P", 0, 20))
        assert site.raised() == [(16, "P")]
        site.post([event("B", 100, "enter", "vault")])
        eventually(lambda: site.raised() == [(16, "P"), (101, "B")])
        job = ask_for_backtest(site)
        eventually(lambda: rig.sql("SELECT id FROM jobs WHERE id = %s AND sent_at < now()", job))
        assert ok(site.http.get(f"/v1/jobs/{job}"))["status"] == "queued"
    assert tracks(site.result(job)) == ["P", "B"]


def test_a_job_whose_message_is_lost_runs_all_the_same(rig, site):
    site.usual().post(stay("P", 0, 20))
    path = rig.environment["TARRY_BROKER_URL"].removeprefix("redis+socket://")
    with Redis(unix_socket_path=path) as broker, rig.killed(*WORKERS):
        job = ask_for_backtest(site)
        eventually(lambda: broker.delete("celery"))
    assert tracks(site.result(job)) == ["P"]


def test_a_job_whose_process_is_killed_in_a_long_query_runs_again(rig, site):
    site.usual().post(stay("P", 0, 20))
    with rig.holding("LOCK visits") as blocked:
        job = ask_for_backtest(site)
        eventually(blocked)
        for each in [child for name in WORKERS for child in rig.process(name).children()]:
            each.kill()
        eventually(lambda: attempts(rig, job) == 2, seconds=30)
    assert tracks(site.result(job)) == ["P"]


def test_a_long_job_is_not_run_twice_at_once(rig, site):
    site.usual().post(stay("P", 0, 20))
    other = Site(site.http, "another").put()
    [(site_id,)] = rig.sql("SELECT id FROM sites WHERE name = %s", site.name)
    with rig.holding("LOCK visits") as blocked:
        job = ask_for_backtest(site)
        eventually(blocked)
        with create_celery(rig.environment["TARRY_BROKER_URL"]) as celery:
            for _ in range(3):
                celery.send_task(RUN_JOBS, [site_id])
        # Its message came after those, so the free worker has dealt with them.
        assert other.backtest(0, 0) == []
    assert tracks(site.result(job)) == ["P"]
    assert attempts(rig, job) == 1


def test_a_rebuild_that_is_killed_goes_on_from_its_bookmark_and_sends_nothing_twice(rig, site):
    site.usual()
    for camera in "abc":
        site.post(stay(camera, 0, 20), source=camera)
    rig.sql("""
        CREATE TABLE steps (bookmark jsonb);
        CREATE FUNCTION note_step() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO steps VALUES (new.bookmark); RETURN new; END';
        CREATE TRIGGER note_step AFTER UPDATE OF bookmark ON jobs
            FOR EACH ROW EXECUTE FUNCTION note_step()""")

    last_visit = "SELECT FROM visits JOIN tracks ON id = track_id WHERE name = 'c' FOR UPDATE"
    with rig.holding(last_visit) as blocked:
        wider = [[2 * x, y] for x, y in SQUARE]
        job = ok(site.request("PUT", "/zones/z", {"polygon": wider}))["rebuild"]
        eventually(blocked)
        with rig.killed(*WORKERS):
            midway = ok(site.http.get(f"/v1/jobs/{job}"))
            assert midway["status"] == "running"
            assert 0 < midway["progress"] < 1
            site.post(stay("meanwhile", 100, 20), source="a")

    site.result(job)
    assert rig.sql("SELECT bookmark FROM steps GROUP BY 1 HAVING count(*) > 1") == []
    assert [visit["duration"] for visit in site.visits()] == [24] * 4
    opened = [record["track"] for record in site.feed() if record["action"] == "opened"]
    assert opened == ["a", "b", "c", "meanwhile"]


def test_a_worker_that_is_told_to_stop_hands_its_job_back_and_exits(rig, site):
    site.usual().post(stay("P", 0, 20))
    with rig.holding("LOCK visits") as blocked:
        job = ask_for_backtest(site)
        first = eventually(blocked)
        [name] = [name for name in WORKERS if lines(rig, name, job_id=job)]
        family = list(rig.family(name))
        family[0].terminate()
        eventually(lambda: not survivors(family))
        assert lines(rig, name, job_id=job, outcome="interrupted")
        eventually(lambda: blocked() not in ([], first))
    assert tracks(site.result(job)) == ["P"]
    assert attempts(rig, job) == 1
