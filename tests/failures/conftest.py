"""These tests kill servers, so they never use the ones that the other tests share."""

import httpx
import pytest

from tests.api import Site
from tests.failures.rig import run_rig
from tests.running import ADMIN_KEY


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with run_rig(tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture(scope="module")
def http(rig):
    with httpx.Client(
        base_url=rig.url,
        headers={"Authorization": f"Bearer {ADMIN_KEY}"},
        timeout=30,
        limits=httpx.Limits(max_connections=None),
        trust_env=False,
    ) as client:
        yield client


@pytest.fixture
def site(http, site_name):
    return Site(http, site_name).put()
