"""Real servers for the whole run. TARRY_TEST_DATABASE_URL names another PostgreSQL to use."""

import os
import re
from uuid import uuid4

import httpx
import pytest
from hypothesis import HealthCheck, settings

from tarry.projection.writer import Writer
from tarry.store import schema
from tarry.store.database import connect
from tarry_cli.stack import Servers
from tests.api import Site
from tests.running import ADMIN_KEY, run_tarry, scratch_database

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("servers"), throwaway=True) as servers:
        yield servers


@pytest.fixture(scope="session")
def server_url(servers):
    """The role needs to be allowed to create databases. Each run makes and drops its own."""
    return os.environ.get("TARRY_TEST_DATABASE_URL") or servers.database_url


@pytest.fixture(scope="session")
def tarry(servers, server_url, tmp_path_factory):
    """All services behind one port, and a Celery worker."""
    with (
        scratch_database(server_url) as database_url,
        run_tarry(tmp_path_factory.mktemp("tarry"), database_url, servers.broker_url) as running,
    ):
        yield running


@pytest.fixture(scope="session")
def http(tarry):
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with httpx.Client(base_url=tarry.url, headers=headers, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def site_name(request):
    return f"{re.sub('[^a-z]+', '-', request.node.name.lower())[5:40]}-{uuid4().hex[:8]}"


@pytest.fixture
def site(http, site_name):
    """A new site in UTC and metres, with nothing in it."""
    return Site(http, site_name).put()


@pytest.fixture(scope="session")
def quiet_database(server_url):
    """One that no service watches, so that only the test moves its clocks."""
    with scratch_database(server_url) as url:
        engine = connect(url)
        schema.migrate(engine)
        yield engine
        engine.dispose()


@pytest.fixture
def writer(quiet_database):
    return Writer(quiet_database)
