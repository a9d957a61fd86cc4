"""`tarry apply` and `tarry describe`."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from tarry.domain.errors import Refusal
from tarry_cli.main import app
from tests.api import IN, SQUARE, Site, ok, samples
from tests.running import ADMIN_KEY

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE = "{line: {start: [0, 0], end: [0, 2]}}"
PAIRS = [{"image": [x * 9, y * 9], "floor": [x, y]} for x, y in SQUARE]


@pytest.fixture
def run(tarry):
    def run(*arguments):
        environment = {"TARRY_URL": tarry.url, "TARRY_ADMIN_KEY": ADMIN_KEY}
        words = list(map(str, arguments))
        return CliRunner().invoke(app, words, env=environment, catch_exceptions=False).stdout

    return run


@pytest.fixture
def apply(run, write, site_name):
    return lambda text, *options: run(
        "apply", write("site.yaml", f"name: {site_name}\n{text}"), *options
    )


@pytest.mark.parametrize("example", ["site.yaml", "vast2016.yaml", "lost.yaml"])
def test_a_file_makes_a_site_that_describes_itself_as_the_same(
    http, run, write, site_name, example
):
    command, site = ("apply", EXAMPLES / example, "--site", site_name), Site(http, site_name)
    shown = run(*command, "--dry-run").splitlines()
    assert (shown[0], site.request("GET").status_code) == (f"create site {site_name}", 404)
    assert run(*command).splitlines()[:-1] == shown[:-1]

    changes = site.items("/changes")
    described = write("described.yaml", run("describe", site_name, "--roster"))
    for again in (command, ("apply", described), ("apply", described, "--prune")):
        assert run(*again) == f"Site {site_name} needs no change.\n"
    assert site.items("/changes") == changes


def test_a_change_is_shown_and_rebuilds_once(apply, site):
    site.zone(polygon=SQUARE)
    site.post(samples("A", IN, 0, 3))
    text = "zones: {z: {circle: {center: [5, 5], radius: 1}, grace: 3}}"
    assert "grace: 2.0 → 3.0" in apply(text)
    [job] = site.items("/jobs")
    site.result(job["id"])
    assert "needs no change" in apply(text)
    assert len(site.items("/jobs")) == 1


def test_what_was_set_elsewhere_stays_until_it_is_pruned_or_spoken_of(apply, site):
    site.put(budget=2).usual().zone("other")
    site.zone(polygon=SQUARE, budget=5)
    site.source("camera", calibration={"pairs": PAIRS})
    site.source("unlisted", calibration={"pairs": PAIRS})
    site.source("timed", heartbeat=900)
    ok(site.request("PUT", "/roster", {"classes": {"7": "guard"}}))
    text = f"zones: {{z: {{polygon: {SQUARE}}}}}\nsources: {{camera: {{track_timeout: 5}}}}"

    def done(*options):
        lines = apply(text, *options).splitlines()
        return [line for line in lines if line.startswith(("create", "change", "delete"))]

    assert "keep   zones.z.budget" in apply(text, "--dry-run")
    assert done() == ["change sources.camera"]
    assert done("--prune") == [
        "delete rules.limit",
        "change zones.z",
        "delete zones.other",
        "delete sources.timed",
    ]
    assert [bool(each["calibration"]) for each in site.items("/sources")] == [True, True]
    assert ok(site.request("GET", "/roster"))["classes"] == {"7": "guard"}
    assert ok(site.request("GET"))["budget"] == 2

    apply("zones: {}\nbudget: null\nroster: {}\nsources: {camera: {calibration: null}}")
    camera = ok(site.request("GET", "/sources/camera"))
    assert (camera["calibration"], camera["track_timeout"]) == (None, 5)
    assert ok(site.request("GET", "/roster"))["classes"] == {}
    assert ok(site.request("GET"))["budget"] != 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("zones: {a: {}}\nreaders: {door: {zone: b}}", "readers.door: .* no zone 'b'"),
        ("zones: {a: {}}\nrules: {r: {kind: tripwire, zone: a}}", "rules.r: zone: a tripwire"),
        (f"zones: {{a: {{}}, z: {LINE}}}", "rules.limit: "),
        ("zones: {a: {}}\nunits: px", "zone z must name its own"),
    ],
)
def test_a_fault_anywhere_changes_nothing(apply, site, text, said):
    for camera in ("one", "two"):
        site.usual().post(samples("A", IN, 0), source=camera)
    before = site.items("/changes")
    with pytest.raises(Refusal, match=said):
        apply(f"budget: 3\n{text}")
    assert site.items("/changes") == before


def test_things_that_depend_on_each_other_change_together(apply, site):
    for camera in ("one", "two"):
        site.usual().post(samples("A", IN, 0), source=camera)
    text = f"units: px\nzones: {{z: {LINE[:-1]}, sources: [one]}}}}\n"
    text += "rules: {limit: {kind: tripwire, zone: z}}\nreaders: {'..': {zone: z}, a/b: {zone: z}}"
    apply(text)
    assert "needs no change" in apply(text)


def test_a_file_without_a_name_is_not_applied_to_a_guess(run):
    with pytest.raises(Refusal, match="--site"):
        run("apply", EXAMPLES / "site.yaml")


def test_a_new_zone_comes_before_a_new_retention(apply):
    apply("zones: {a: {}}")
    steps = apply("retention_days: 7\nzones: {a: {}, b: {}}", "--dry-run")
    assert steps.index("create zones.b") < steps.index("retention_days")
