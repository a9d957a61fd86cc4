"""Migrations that coincide, and schemas of other releases."""

import subprocess

import pytest

from tarry.domain.errors import Conflict
from tarry.store import schema
from tests.deployment.revisions import move_to_a_later_release, sql
from tests.running import TARRY


@pytest.mark.slow
def test_migrations_that_start_at_once_all_succeed(new_database, monkeypatch):
    engine = new_database()
    monkeypatch.setenv("TARRY_DATABASE_URL", engine.address)
    monkeypatch.setenv("TARRY_ADMIN_KEY", "first")
    started = [subprocess.Popen([*TARRY, "migrate"]) for _ in range(3)]
    assert [each.wait(120) for each in started] == [0, 0, 0]
    schema.check(engine)
    assert sql(engine, "SELECT name FROM keys WHERE NOT revoked") == [("admin",)]


def test_a_missing_an_older_and_a_newer_schema_are_each_named(new_database, monkeypatch, tmp_path):
    engine = new_database()
    with pytest.raises(Conflict, match=r"no schema yet.*`tarry migrate`"):
        schema.check(engine)
    schema.migrate(engine)
    schema.check(engine)

    with monkeypatch.context() as later:
        move_to_a_later_release(later, tmp_path)
        with pytest.raises(Conflict, match=r"needs later.*`tarry migrate`"):
            schema.check(engine)
        schema.migrate(engine)
        schema.check(engine)
    with pytest.raises(Conflict, match="schema later, from a newer Tarry"):
        schema.check(engine)
