"""`/metrics`."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tarry.store import gauges, jobs
from tests.api import IN, bearer, ok, refused, samples, stay
from tests.monitoring.watching import Scrape

POSITIONS = {"method": "POST", "route": "/v1/sites/{site}/positions"}


def test_requests_and_events_are_counted(http, site):
    before = Scrape(http)
    site.post(samples("P", IN, 0, 4))
    site.post(samples("P", IN, 3, 6) + samples("P", (1, 1), 0) + samples("P", ("here", 1), 9))
    after = Scrape(http)

    def rise(name, **labels):
        return after(name, **labels) - before(name, **labels)

    outcomes = ("accepted", "duplicate", "rejected")
    assert [rise("events_total", outcome=each) for each in outcomes] == [7, 2, 2]
    assert rise("requests_total", **POSITIONS, status="200") == 2
    assert rise("request_seconds_count", **POSITIONS) == rise("write_seconds_count") == 2
    assert rise("request_seconds_sum", **POSITIONS) > rise("write_seconds_sum") > 0


def test_no_label_is_the_clients_to_choose(http, site):
    site.post(samples("made-up", IN, 0), source="made-up")
    for method in ("GET", "PURGE"):
        for path in ("/made-up", "/v1/made-up", "/console/made-up", "/v1/sites/made-up"):
            http.request(method, path)
    text = Scrape(http).text
    assert "made-up" not in text
    assert "PURGE" not in text
    assert 'method="other",route="none",status="404"' in text


def test_lag_and_alerts_are_told_by_site(http, site):
    site.usual().post(stay("P", 0, 20))
    time = datetime.now(UTC) - timedelta(seconds=1000)
    site.post([{"track": "Q", "time": time.isoformat(), "x": 20, "y": 20}])
    scrape = Scrape(http)
    assert scrape("database_up") == 1
    assert 1000 <= scrape("event_lag_seconds", site=site.name) < 1100
    assert 1000 <= scrape("event_age_seconds", site=site.name) < 1100
    assert scrape("open_alerts", site=site.name) == 1
    assert scrape("feed_last_id") >= len(site.feed())


def test_work_that_nobody_does_shows_with_its_age(quiet_database):
    hook, name = str(uuid4()), uuid4().hex
    with quiet_database.connect() as db:  # Never committed.
        site_id = db.exec_driver_sql(
            f"INSERT INTO sites (name, version, settings) VALUES ('{name}', 1, '{{}}') RETURNING id"
        ).scalar()
        jobs.add(db, site_id, "rebuild", {})
        db.exec_driver_sql(f"""
            INSERT INTO site_states (site_id, wake_at) VALUES ({site_id}, now() - interval '9999d');
            DELETE FROM jobs WHERE site_id <> {site_id};
            UPDATE jobs SET created_at = now() - interval '90s';
            WITH key AS (INSERT INTO keys (name, digest, scopes, rate)
                         VALUES ('{name}', '{name}', '{{}}', 1) RETURNING id)
            INSERT INTO webhooks
                (id, url, format, envelope, sites, secret, base, actor, after, key_id)
            SELECT '{hook}', '', '', false, '{{{name}}}', '', '', '', 0, id FROM key;
            INSERT INTO feed (site, stored_at, body)
            VALUES ('{name}', now() - interval '40s', '{{}}'), ('{name}', now(), '{{}}'),
                   ('another', now(), '{{}}')""")
        read = {each.name: each.rows for each in gauges.read(db)}
    assert read["deadline_overdue_seconds"][0][0] >= 9999 * 86400
    assert dict(read["unfinished_jobs"]) == {"queued": 1, "running": 0}
    assert dict(read["job_age_seconds"]) == {"queued": 90, "running": 0}
    assert dict(read["webhook_backlog"])[hook] == 2
    assert dict(read["webhook_lag_seconds"])[hook] == 40


@pytest.mark.parametrize(
    ("scope", "is_for_one_site", "status"),
    [("read", False, 200), ("read", True, 403), ("admin", True, 403), ("ingest", False, 403)],
)
def test_it_takes_a_key_that_reads_all_sites(http, site, scope, is_for_one_site, status):
    sites = [site.name] if is_for_one_site else None
    made = ok(http.post("/v1/keys", json={"name": site.name, "scopes": [scope], "sites": sites}))
    assert http.get("/metrics", headers=bearer(made["key"])).status_code == status


def test_without_a_key_nothing_is_shown(http):
    for headers in ({"Authorization": ""}, bearer("wrong")):
        refused(http.get("/metrics", headers=headers), 401)
