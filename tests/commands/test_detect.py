"""`tarry detect`: a user's own files in, alerts out."""

import gzip
import json
import re
from itertools import takewhile
from pathlib import Path
from subprocess import PIPE

import pytest

from tarry.domain.errors import Refusal
from tarry_cli.client import Client
from tarry_cli.stack import env_file
from tests.api import DAY, badged, day, event, samples, working_days
from tests.commands.running import command, complaint, output
from tests.running import TARRY
from tests.stack.processes import running

EXAMPLE = Path(__file__).parents[2] / "examples" / "site.yaml"
ROOM = "zones: {z: {}}\n"
LIMITED = ROOM + "rules: {limit: {kind: limit, zone: z, metric: max_duration, limit: 60}}"
SLY = "[red]\x1b[2J:smile:"


def as_csv(rows):
    return "\n".join(",".join(map(str, line)) for line in [rows[0], *(r.values() for r in rows)])


@pytest.fixture
def exports(write, tmp_path):
    """For the example site: a week of badges, then a long stay and two people in the archive."""
    badges = working_days(0, 7, "server-room") + badged("late", 7 * DAY + 600, 900, "server-room")
    night = 7 * DAY + 12 * 3600
    tracks = samples(SLY, (12, 1), night, night + 3) + samples("007", (13, 2), night, night + 3)
    packed = tmp_path / "tracks.ndjson.gz"
    packed.write_bytes(gzip.compress("\n".join(map(json.dumps, tracks)).encode()))
    files = [write("[b]adges.csv", as_csv(badges) + "\nlate,soon,server-room,exit"), packed]
    return [*files, "--site", EXAMPLE, "--train-until", day(6)]


@pytest.mark.slow
def test_the_table_has_a_line_for_each_alert_in_local_time_with_ids_made_harmless(exports):
    run = command("detect", *exports)
    stay, archive = (line for line in output(run).splitlines() if line.startswith("2026"))
    assert stay.startswith("2026-03-09 10:1")
    assert "Track late at server-room for 15 min; " in stay
    assert archive.split()[1:5] == ["22:00:00", "high", "archive", "archive-at-night"]
    assert r"Track [red]\x1b[2J:smile: was in archive" in archive
    assert run.stdout.endswith("2026-03-09. 202 rows read, 0 repeated, 1 skipped.\n")
    assert "[b]adges.csv: skipped line 196: time: 'soon'" in run.stderr
    assert run.stderr.count("zone printer has 0") == 1
    assert "\x1b" not in run.stdout + run.stderr


@pytest.mark.slow
def test_with_json_the_output_is_feed_records_and_with_serve_the_data_stays_open(exports):
    with running([*TARRY, "detect", *exports, "--json", "--serve"], stderr=PIPE) as run:
        said = "".join(takewhile(lambda line: "Ctrl-C" not in line, run.stderr))
        settings = env_file.read(Path(re.search(r"TARRY_ADMIN_KEY in (.*)", said)[1]))
        with Client(settings["TARRY_URL"], settings["TARRY_ADMIN_KEY"]) as client:
            [site] = client.items("/sites")
            visits = client.items(f"/sites/{site['name']}/visits", zone="archive")
            assert {visit["track"] for visit in visits} == {SLY, "007"}
        run.terminate()
        alerts = json.load(run.stdout)
    assert run.returncode == 0
    assert [(alert["rule"], alert["track"], alert["action"]) for alert in alerts] == [
        ("server-room:long-stay", "late", "opened"),
        ("archive-at-night", SLY, "opened"),
    ]


@pytest.mark.slow
def test_bad_arguments_are_named_without_a_traceback(write):
    file = write("a.csv", "")
    assert "13/05" in complaint(
        command("detect", file, "--site", EXAMPLE, "--train-until", "13/05")
    )
    site = write("site.yaml", 'zones: {"\\e[2J": {}}')
    said = complaint(command("detect", file, "--site", site, "--train-until", day(0)))
    assert said.startswith(rf"tarry: {site}: zones.\x1b[2J")


@pytest.mark.parametrize(
    ("until", "cause"),
    [
        (day(7), "no day to watch: the data ends on 2026-03-09"),
        (day(-1), "nothing to learn from: the data starts on 2026-03-02"),
        (day(1), "needs 4 days of data, and zone z has 2"),
    ],
)
def test_a_date_that_does_not_split_the_data_is_explained(detected, write, until, cause):
    with pytest.raises(Refusal, match=cause):
        detected(ROOM, until, write("a.csv", as_csv(working_days(0, 7))))


def test_fixed_rules_need_no_days_to_learn_from(detected, write, capsys):
    [alert] = detected(LIMITED, day(-1), write("a.csv", as_csv(badged("A", 0, 90)))).alerts
    assert alert["rule"] == "limit"
    assert "Left out learned rules" in capsys.readouterr().err


def test_files_may_overlap_and_come_in_any_order(detected, write):
    enter, leave = badged("A", 0, 90)
    files = write("b.csv", as_csv([leave])), write("a.json", json.dumps([enter, leave]))
    assert detected(LIMITED, day(-1), *files).summary == (
        "1 alert from 2026-03-02 to 2026-03-02. 2 rows read, 1 repeated, 0 skipped."
    )


@pytest.mark.slow
def test_data_may_span_more_years_than_one_job_takes(detected, write):
    stray, decade = [event("reset", -9000 * DAY, "touch")], -3650
    rows = stray + working_days(decade - 6, decade) + badged("A", 3600, 900)
    alerts = detected(ROOM, day(decade), write("a.csv", as_csv(rows))).alerts
    assert [alert["track"] for alert in alerts] == ["A"]


def test_rows_for_a_zone_that_the_site_lacks_are_named(detected, write, capsys):
    with pytest.raises(Refusal, match="no usable row"):
        detected(ROOM, day(0), write("a.csv", as_csv(badged("A", 0, 9, "attic"))))
    assert "a.csv: skipped data row 2: zone: " in capsys.readouterr().err


@pytest.mark.parametrize(("name", "text"), [("a.csv", ""), ("a.csv", "a,b\n1,2"), ("a.xlsx", "PK")])
def test_a_file_that_cannot_be_read_is_named(detected, write, name, text):
    with pytest.raises(Refusal, match=f"{name}: "):
        detected(ROOM, day(0), write(name, text))


def test_a_rule_for_a_zone_that_the_site_lacks_is_named(detected):
    with pytest.raises(Refusal, match=r"rules\.r: zone: .* no zone 'attic'"):
        detected(ROOM + "rules: {r: {kind: forbidden, zone: attic}}", day(0))
