"""What is particular to TimescaleDB, and the schema on any server."""

import pytest
from sqlalchemy import inspect

from tarry.domain.errors import Conflict
from tarry.domain.times import to_datetime
from tarry.store import metrics, schema, tables, timescale
from tarry.store.database import connect
from tests.projection.offline import OfflineSite, instant, seconds, strip
from tests.running import scratch_database

LIMIT = {"long": {"kind": "limit", "zone": "z", "metric": "max_duration", "limit": 15}}


def path(track, times, x):
    return [("camera", [(track, time, x) for time in times])]


def sql(writer, statement, *values):
    with writer.engine.begin() as db:
        return db.exec_driver_sql(statement, values).all()


@pytest.fixture
def site(writer):
    return OfflineSite(writer).configure({"z": strip(0, 10)}, LIMIT)


@pytest.fixture
def continuous(writer):
    with writer.engine.begin() as db:
        if not timescale.has_aggregate(db):
            pytest.skip("This server has no continuous aggregates or compression.")


def first_hour(site, metric):
    return site.metric("z", metric, 3600, 3600, 3600)[0][2]


def test_metrics_are_right_at_once_before_and_after_any_refresh(site, writer):
    site.positions(path("a", range(11), 5) + path("much-later", [20 * 86_400], 5))
    assert first_hour(site, "visits") == 1
    metrics.refresh(writer.engine)
    assert first_hour(site, "visits") == 1

    site.positions(path("late", range(100, 131), 5))
    expected = {"visits": 2, "max_duration": 30, "mean_duration": 20, "occupation": 40 / 3600}
    assert {name: first_hour(site, name) for name in expected} == expected
    metrics.refresh(writer.engine)
    assert {name: first_hour(site, name) for name in expected} == expected


def test_a_visit_of_days_occupies_the_windows_long_after_its_start(writer):
    site = OfflineSite(writer).configure({"z": {"max_stay": 30 * 86_400}})
    site.events([("door", [("p", -9 * 86_400, "z", "enter"), ("p", 1800, "z", "exit")])])
    metrics.refresh(writer.engine)
    assert (first_hour(site, "occupation"), first_hour(site, "visits")) == (0.5, 0)


def test_refreshed_hours_are_read_from_the_continuous_aggregate(continuous, site, writer):
    site.positions(path("only-in-the-aggregate", range(11), 5))
    site.wait(60)
    metrics.refresh(writer.engine)
    own = "track_id IN (SELECT id FROM tracks WHERE name = 'only-in-the-aggregate')"
    sql(writer, f"DELETE FROM visits WHERE {own} RETURNING 1")
    assert site.visits() == []
    assert (first_hour(site, "visits"), first_hour(site, "occupation")) == (1, 10 / 3600)


def test_late_and_repeated_rows_are_right_in_a_compressed_chunk(continuous, site, writer):
    site.positions(path("p", [0, 20], 5) + path("p", range(21, 26), 15))
    assert [seconds(finding.time) for finding in site.standing()] == [20]
    around = (to_datetime(instant(-14 * 86_400)), to_datetime(instant(14 * 86_400)))
    chunks = "show_chunks('positions', newer_than => %s, older_than => %s)"
    assert sql(writer, f"SELECT compress_chunk(chunk) FROM {chunks} AS chunk", *around)
    assert not sql(writer, "SELECT attname FROM pg_attribute WHERE attname ~ '^_ts_meta.*bloom'")

    [receipt] = site.positions(path("p", range(1, 26), 15))
    assert (receipt.accepted, receipt.duplicates, len(receipt.rejected)) == (19, 5, 1)
    site.wait(60)
    expected = [("z", 0, 1, ("p",), True), ("z", 20, 21, ("p",), True)]
    assert (site.visits(), site.standing()) == (expected, [])
    site.rebuild()
    assert site.visits() == expected


def test_the_log_is_in_hypertables_and_old_positions_get_compressed(continuous, writer):
    names = sql(writer, "SELECT hypertable_name FROM timescaledb_information.hypertables")
    assert {name for (name,) in names} >= {"positions", "zone_events", "visits"}
    jobs = "SELECT hypertable_name FROM timescaledb_information.jobs WHERE proc_name = %s"
    assert sql(writer, jobs, "policy_compression") == [("positions",)]


def test_the_tables_that_sqlalchemy_knows_are_those_of_the_migrations(writer):
    found = inspect(writer.engine)
    for name, table in tables.metadata.tables.items():
        assert {column["name"] for column in found.get_columns(name)} == set(table.c.keys())


def test_a_schema_from_a_newer_release_is_refused(server_url):
    with scratch_database(server_url) as url:
        engine = connect(url)
        schema.migrate(engine)
        with engine.begin() as db:
            db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(Conflict, match="newer Tarry"):
            schema.migrate(engine)
        engine.dispose()
