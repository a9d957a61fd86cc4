"""Two copies of the alerting service, on a database of their own, and the end of each."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from chaos.ports import free_port
from tarry.domain.errors import Invalid
from tarry.domain.sites import SiteSettings
from tarry.environment import Environment
from tarry.store import keys, schema, sites
from tarry.store.database import connect
from tests.api import bearer, ok
from tests.outputs.receiver import Receiver, hanging, saying
from tests.outputs.test_waiting import waiting
from tests.running import ADMIN_KEY, TARRY, answers, eventually, scratch_database

PUBLIC_URL = "https://tarry.example/watch"


@pytest.fixture
def database_url(server_url):
    with scratch_database(server_url) as url:
        engine = connect(url)
        schema.migrate(engine)
        with engine.begin() as db:
            keys.set_first(db, ADMIN_KEY)
            sites.create(db, "hq", SiteSettings(), "test")
        engine.dispose()
        yield url


@contextmanager
def alerting(database_url, **settings):
    port = free_port()
    url, command = f"http://127.0.0.1:{port}", [*TARRY, "serve", "alerting", "--port", str(port)]
    environment = os.environ | settings | {"TARRY_DATABASE_URL": database_url}
    with (
        subprocess.Popen(command, env=environment) as process,
        httpx.Client(base_url=url, headers=bearer(ADMIN_KEY), trust_env=False, timeout=60) as http,
    ):
        try:
            eventually(lambda: answers(url))
            yield process, http, url
        finally:
            process.kill()


@pytest.mark.slow
def test_one_copy_sends_and_the_other_takes_over_with_its_own_list(database_url):
    with ExitStack() as stack:
        receiver = stack.enter_context(Receiver(socket.create_server(("127.0.0.1", 0))))
        proxy = stack.enter_context(socket.create_server(("127.0.0.1", 0)))  # It never answers.
        settings = {
            "TARRY_PUBLIC_URL": f"{PUBLIC_URL}/",
            "http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}",
            "no_proxy": "",
        }

        def start(targets):
            return stack.enter_context(
                alerting(database_url, TARRY_WEBHOOK_TARGETS=targets, **settings)
            )

        def raise_test(http):
            return ok(http.post("/v1/sites/hq/alerts/test"))["alert_id"]

        first, to_first, _ = start(receiver.url)
        kept, dropped = receiver.endpoint(), receiver.endpoint(below="/old")
        ids = [
            ok(to_first.post("/v1/webhooks", json={"url": e.url}))["id"] for e in (kept, dropped)
        ]
        raised = [raise_test(to_first)]
        kept.awaited(1)
        second, to_second, url = start(f"{receiver.url}/hooks")

        def states():
            return [ok(to_second.get(f"/v1/webhooks/{id_}")) for id_ in ids]

        with waiting(url, since="now") as answer:
            link = to_second.get("/v1/alerts/feed").headers["link"]
            raised.append(raise_test(to_first))
            assert answer()["items"][0]["url"] == f"{PUBLIC_URL}/#/alerts/{raised[1]}"
        assert link.startswith(f"<{PUBLIC_URL}/v1/alerts/feed?after=")
        eventually(lambda: not any(state["pending"] for state in states()))

        kept.answer = dropped.answer = hanging
        raised += [raise_test(to_second), raise_test(to_second)]
        kept.awaited(3), dropped.awaited(3)
        kept.answer = saying(204)
        first.kill()
        eventually(lambda: states()[0]["pending"] == 0 and states()[1]["error"])
        sent = [call.headers["webhook-id"].partition("_")[0] for call in kept.calls]
        assert sent == [*raised[:3], *raised[2:]]
        assert "TARRY_WEBHOOK_TARGETS" in states()[1]["error"]
        assert (len(dropped.calls), states()[1]["pending"]) == (3, 2)

        with waiting(url, since="now") as answer:
            states()
            second.terminate()
            assert answer()["items"] == []


def test_a_public_url_that_no_link_could_start_with_is_refused(monkeypatch):
    monkeypatch.setenv("TARRY_DATABASE_URL", "postgresql://")
    monkeypatch.setenv("TARRY_PUBLIC_URL", "tarry.example")
    with pytest.raises(Invalid, match="TARRY_PUBLIC_URL: must be like"):
        Environment.read()
