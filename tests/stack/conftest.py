import pytest


@pytest.fixture(autouse=True)
def no_servers_are_named(monkeypatch):
    """These tests kill servers, so they must only ever meet their own."""
    for name in ("TARRY_DATABASE_URL", "TARRY_BROKER_URL", "TARRY_ADMIN_KEY"):
        monkeypatch.delenv(name, raising=False)
