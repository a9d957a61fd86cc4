from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.api import ok
from tests.console import chromium
from tests.console.browsing import Tab

_PATIENCE_MS = 60_000
"""Only there to end a test that would never pass."""


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test could start an event loop."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.installed())
        yield browser
        browser.close()


@pytest.fixture
def tab(browser, tarry):
    """In a time zone that no test's site has. Any error or policy violation fails the test."""
    with browser.new_context(timezone_id="Pacific/Chatham") as context:
        context.set_default_timeout(_PATIENCE_MS)
        tab = Tab(context.new_page(), tarry.url)
        yield tab
        assert tab.errors == []
        assert [url for url in tab.requests if tarry.url not in url] == []


@pytest.fixture
def make_key(http):
    def make(*scopes, name="", **limits):
        body = {"name": name + uuid4().hex[:8], "scopes": scopes, **limits}
        return ok(http.post("/v1/keys", json=body))

    return make
