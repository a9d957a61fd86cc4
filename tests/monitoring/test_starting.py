"""What a process checks before it starts, and when each service is ready."""

import asyncio

import httpx
import pytest

from tarry.environment import Environment
from tarry_cli.processes import SERVICES, create_app
from tests.api import bearer, refused
from tests.commands.running import command, complaint
from tests.running import ADMIN_KEY, scratch_database


def ask_alone(service, database_url, broker_url, *paths):
    app = create_app(service, Environment(database_url=database_url, broker_url=broker_url))

    async def ask():
        transport, headers = httpx.ASGITransport(app), bearer(ADMIN_KEY)
        async with httpx.AsyncClient(transport=transport, headers=headers) as client:
            return [await client.get(f"http://localhost{path}") for path in paths]

    try:
        return asyncio.run(ask())
    finally:
        app.state.writer.engine.dispose()


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_needs_the_database_and_only_training_the_broker(tarry, tmp_path, service):
    no_broker, no_database = f"redis+socket://{tmp_path}/none", f"host={tmp_path}"
    ready, scraped = ask_alone(service, tarry.database_url, no_broker, "/readyz", "/metrics")
    assert ready.status_code == (503 if service == "training" else 200)
    assert "tarry_database_up 1" in scraped.text
    alive, ready = ask_alone(service, no_database, no_broker, "/healthz", "/readyz")
    assert alive.is_success
    assert "database" in refused(ready, 503)


@pytest.mark.slow
def test_a_missing_or_newer_schema_is_refused(server_url):
    with scratch_database(server_url) as url:
        environment = {"TARRY_DATABASE_URL": url, "TARRY_BROKER_URL": "memory://"}
        assert "Run `tarry migrate`" in complaint(command("serve", "console", **environment))
        engine = create_app("console", Environment(database_url=url)).state.writer.engine
        with engine.begin() as db:
            db.exec_driver_sql("CREATE TABLE alembic_version AS SELECT 'next' AS version_num")
        engine.dispose()
        assert "from a newer Tarry" in complaint(command("worker", **environment))
        [ready] = ask_alone("console", url, None, "/readyz")
        assert "from a newer Tarry" in refused(ready, 503)
