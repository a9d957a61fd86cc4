"""The compose file and the proxy's configuration, without a container engine."""

import json
import re
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psycopg
import pytest
import yaml

from chaos.ports import free_port
from tarry.domain.limits import MAX_BODY_BYTES
from tarry.environment import Environment
from tarry_cli import processes
from tarry_cli.stack import Supervisor
from tarry_console.service import pages
from tests.api import DAY, SQUARE, Site, ok, refused, stay
from tests.commands.running import command, output
from tests.deployment.composed import ROOT, Composed, compose_config, is_listening
from tests.running import eventually


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    with Supervisor(tmp_path_factory.mktemp("composed")) as supervisor:
        composed = Composed(supervisor)
        composed.up()
        with closing(composed.http):
            yield composed


@pytest.fixture
def site(composed, site_name):
    return Site(composed.http, site_name).put()


@pytest.fixture(scope="module")
def routed(composed):
    """The same proxy, in front of stand-ins that answer with their service's name."""
    ports = {name: free_port() for name in [*composed.serving, "proxy"]}
    stand_ins = {
        name: {
            "listen": [f"127.0.0.1:{ports[name]}"],
            "routes": [{"handle": [{"handler": "static_response", "body": name}]}],
        }
        for name in composed.serving
    }
    with closing(composed.start_proxy("routed", ports, stand_ins)) as client:
        yield client


@pytest.fixture(scope="module")
def stranded(composed):
    """The same proxy, with ingestion gone."""
    ports = composed.ports | {"ingestion": free_port(), "proxy": free_port()}
    assert not is_listening(ports["ingestion"])
    with closing(composed.start_proxy("stranded", ports)) as client:
        yield client


def test_the_main_job_runs_through_the_proxy(composed, site):
    site.zone(polygon=SQUARE, learn=False)
    site.rule("usual", "baseline", metric="max_duration", method="mean_sigma")
    site.post([row for n in range(3) for row in stay(f"p{n}", n * DAY + 600, 10 + n)])
    assert list(site.train(0, 2)["trained"]) == ["usual"]

    with ThreadPoolExecutor() as pool:
        query = {"site": site.name, "wait": 50}
        polled = pool.submit(composed.http.get, "/v1/alerts/feed", params=query)
        site.post(stay("ordinary", 3 * DAY + 300, 11))
        assert not polled.done()
        site.post(stay("loiterer", 3 * DAY + 600, 120))
        first = ok(polled.result())["items"][0]
    assert (first["action"], first["track"]) == ("opened", "loiterer")
    assert polled.result().links["next"]["url"].startswith("https://localhost/v1/")

    export = site.request("GET", "/visits", format="csv")
    assert (export.headers["transfer-encoding"], len(export.text.splitlines())) == ("chunked", 6)


def test_every_route_reaches_a_service_that_serves_it(composed, routed):
    assert sorted(composed.serving) == sorted(processes.SERVICES)
    unused, serving = Environment(database_url="", broker_url="memory://"), {}
    for name in processes.SERVICES:
        for path, methods in processes.create_app(name, unused).openapi()["paths"].items():
            for method in methods if path.startswith("/v1/") else ():
                serving.setdefault((method, path), []).append(name)
    assert len(serving) > 50

    # Users choose names, and may choose one that is also a word in some other route.
    astray = {
        (method, path, reached)
        for (method, path), names in serving.items()
        for word in ("a", "metrics", "positions", "alerts", "jobs")
        if (reached := routed.request(method, re.sub("{.*?}", word, path)).text) not in names
    }
    assert not astray, "Correct infra/Caddyfile."


def test_the_consoles_pages_reach_it_and_nothing_else_is_passed_on(routed):
    for page in pages.routes:
        assert routed.get(re.sub("{.*?}", "a/b.js", page.path)).text == "console"
    for path in ("/metrics", "/metrics/", "/v1/%2e%2e/metrics", "/openapi/tarry.json"):
        refused(routed.get(path), 404)


def test_the_whole_specification_is_served(routed):
    assert ok(routed.get("/openapi.json")) == json.loads((ROOT / "openapi/tarry.json").read_text())


def test_the_largest_body_passes_and_a_larger_one_gets_the_services_refusal(composed, site):
    def post(size):
        body = json.dumps(stay("A", 0, 5)).encode().ljust(size)
        headers = {"Content-Type": "application/json"}
        return composed.http.post(f"{site.path}/positions", content=body, headers=headers)

    assert ok(post(MAX_BODY_BYTES))["accepted"] == 10
    assert "16 MiB" in refused(post(MAX_BODY_BYTES + 1), 413)


def test_a_client_that_uses_an_address_is_served_too(composed, site):
    trust = ssl.create_default_context(cafile=composed.authority_of("proxy"))
    trust.check_hostname = False
    url = composed.http.base_url.copy_with(host="127.0.0.1", path=site.path)
    refused(httpx.get(url, verify=trust, trust_env=False), 401)


def test_a_service_that_is_down_gives_a_problem_and_no_key_in_the_log(composed, stranded):
    key = composed.secrets["TARRY_ADMIN_KEY"]
    refused(stranded.get("/readyz"), 503)
    response = stranded.post(f"/v1/sites/a/positions?key={key}", headers={"X-Api-Key": key})
    assert refused(response, 503)
    assert response.headers["retry-after"] == "1"
    logs = composed.directory / "logs"
    eventually(lambda: "/v1/sites/a/positions" in (logs / "stranded.log").read_text())
    for log in logs.iterdir():
        assert not [secret for secret in composed.secrets.values() if secret in log.read_text()]


def test_every_health_check_passes(composed):
    # The proxy's needs the wget of its image, so its request is made here.
    lasting = set(composed.services) - {"migrate", "proxy"}
    assert [name for name in lasting if not composed.is_healthy(name)] == []
    url = httpx.URL(composed.services["proxy"]["healthcheck"]["test"][-1])
    ok(httpx.get(url.copy_with(port=composed.ports["proxy"]), trust_env=False))


def test_the_doctor_is_content_with_it(composed):
    report = output(command("doctor", **composed.environment("admin")))
    assert "It is ready" in report
    assert "warning" not in report


def test_services_have_a_role_without_powers_which_is_enough_for_a_backup(composed, tmp_path):
    environment = composed.environment("migrate")
    output(command("backup", tmp_path / "backup", **environment))
    url, password = environment["TARRY_DATABASE_URL"], environment["PGPASSWORD"]
    powers = "SELECT rolsuper, rolcreaterole, rolcreatedb FROM pg_roles WHERE rolname = user"
    with psycopg.connect(url, password=password) as db:
        assert db.execute(powers).fetchall() == [(False, False, False)]


def test_only_the_proxy_is_published_and_only_the_worker_has_torch(composed):
    def those(is_so):
        return [name for name, service in composed.services.items() if is_so(service)]

    assert those(lambda service: "ports" in service) == ["proxy"]
    assert those(lambda service: service.get("build", {}).get("target") == "worker") == ["worker"]
    assert those(lambda service: "TARRY_ADMIN_KEY" in service["environment"]) == ["migrate"]
    assert those(lambda service: "build" not in service and "user" not in service) == []
    assert those(lambda service: service["cap_drop"] != ["ALL"]) == []


def test_no_secret_has_a_default(composed, tmp_path):
    for missing in composed.secrets:
        others = [f"{name}={value}" for name, value in composed.secrets.items() if name != missing]
        (tmp_path / ".env").write_text("\n".join(others))
        assert f"{missing} is missing" in compose_config(tmp_path / ".env").stderr


def test_the_workflow_tests_the_image_that_is_deployed(composed):
    suite = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]["suite"]
    assert suite["services"]["database"]["image"] == composed.services["database"]["image"]
