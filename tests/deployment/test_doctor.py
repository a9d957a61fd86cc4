"""`tarry doctor`. The tests of the compose file run it on a healthy installation."""

import shutil
from datetime import datetime, timedelta

import pytest

from chaos.ports import free_port
from tarry.projection.writer import Writer
from tarry.store import schema, timescale, vitals
from tarry_cli.doctor import database, examine, surroundings
from tarry_cli.installation import Installation
from tests.commands.running import command
from tests.deployment.revisions import sql
from tests.projection.offline import OfflineSite, strip


def graded(grade, **settings):
    report = examine(Installation({f"TARRY_{name.upper()}": it for name, it in settings.items()}))
    return {subject: " ".join(finding[1:]) for subject, finding in report if finding.grade == grade}


def test_work_that_is_not_being_done_is_named_with_its_remedy(new_database):
    engine = new_database()
    assert "`tarry migrate`" in graded("FAULT", database_url=engine.address)["schema"]
    schema.migrate(engine)
    assert graded("FAULT", database_url=engine.address) == {}

    site = OfflineSite(Writer(engine)).configure({"z": strip(0, 10)})
    site.positions([("camera", [("a", 0, 5)])])
    sql(
        engine,
        """UPDATE sources SET silent = true;
           UPDATE site_states SET wake_at = now() - interval '1 min';
           INSERT INTO jobs (site_id, kind, request, created_at)
               SELECT id, 'training', '{}', now() - interval '1 hour' FROM sites;
           INSERT INTO jobs (site_id, kind, request, status, finished_at)
               SELECT id, 'nightly', '{}', 'failed', now() FROM sites;
           INSERT INTO keys (name, digest, scopes, rate, revoked) VALUES ('x', '', '{}', 1, true);
           INSERT INTO webhooks (id, url, format, envelope, secret, base, actor, after, key_id)
               SELECT gen_random_uuid(), '', '', false, '', '', '', 0, id FROM keys""",
    )
    faults = graded("FAULT", database_url=engine.address)
    assert set(faults) == {"deadlines", "jobs", "sources", "webhooks"}
    assert f"{site.name}/camera" in faults["sources"]
    assert "alerting service" in faults["deadlines"]
    assert f"training at {site.name}" in faults["jobs"]
    assert f"nightly at {site.name}" in graded("warning", database_url=engine.address)["jobs"]


def test_paused_compression_is_noticed(new_database):
    schema.migrate(engine := new_database())
    with engine.begin() as db:
        if not timescale.has_aggregate(db):
            pytest.skip("This server has no compression.")
        [job] = vitals.compression_jobs(db)
    sql(engine, f"SELECT alter_job({job.id}, scheduled => false)")
    assert "scheduled => true" in graded("warning", database_url=engine.address)["timescaledb"]


def test_unsafe_settings_a_wrong_clock_and_a_full_disk(quiet_database, monkeypatch, tmp_path):
    class Fast(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(seconds=60)

    monkeypatch.setattr(database, "datetime", Fast)
    monkeypatch.setattr(vitals, "setting", lambda db, name: "off" if name == "fsync" else "on")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: (10**11, 10**11, 10**6))
    with quiet_database.begin() as db:
        found = [*database.clock(db), *database.durability(db)]
    found += surroundings.disk(Installation({}, tmp_path))
    assert [finding.grade for finding in found] == ["FAULT"] * 3


@pytest.mark.parametrize(
    "urls",
    [
        ("postgresql://tarry:Hunter2@127.0.0.1:{port}/x", "redis://:Hunter2@127.0.0.1:{port}"),
        ("postgresql://tarry:Hunter2%zz@127.0.0.1:{port}/x", "redis://127.0.0.1:Hunter2/x@y"),
        ("postgresql://127.0.0.1:Hunter2/x@y", "redis://[:Hunter2@127.0.0.1:{port}"),
    ],
)
def test_whatever_is_down_is_named_and_no_password_is_shown(urls):
    database_url, broker_url = (url.format(port=free_port()) for url in urls)
    api = f"http://user:Hunter2@127.0.0.1:{free_port()}"
    faults = graded("FAULT", database_url=database_url, broker_url=broker_url, url=api)
    assert set(faults) == {"database", "workers", "api"}
    assert "hunter2" not in str(faults).lower()


def test_a_stack_that_is_not_running_is_a_fault_and_is_left_alone(tmp_path):
    run = command("doctor", "--data-dir", tmp_path)
    assert (run.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "Start it with `tarry up`" in run.stdout
