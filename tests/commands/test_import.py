"""`tarry import`: a user's files into a running site."""

import pytest

from tarry.domain.errors import Refusal
from tarry_cli import upload
from tarry_cli.progress import bars
from tarry_ingestion.formats import Reading
from tests.api import at, day
from tests.commands.running import command, complaint, output
from tests.running import ADMIN_KEY

TWO_CAMERAS = """
units: px
zones:
  left: {circle: {center: [0, 0], radius: 5}, sources: [cam-1]}
  right: {circle: {center: [0, 0], radius: 5}, sources: [cam-2]}
rules:
  left: {kind: limit, zone: left, metric: max_duration, limit: 15}
  right: {kind: limit, zone: right, metric: max_duration, limit: 15}
"""


@pytest.mark.slow
def test_an_import_is_history_in_the_site_s_time_zone_and_can_be_repeated(tarry, site, write):
    site.put(timezone="Europe/Paris").usual()
    lines = [f"7;02.03.2026 10:00:{second:02};500,5;500" for second in range(21)]
    file = write("a.csv", "\n".join(["Export", "Wer;Zeit;x;y", *lines, "7;bald;1;1"]))
    options = ["--site", site.name, "--column", "track=Wer", "--column", "time=Zeit"]
    options += ["--date-order", "dmy", "--length-unit", "cm", "--source", "hall"]
    server = {"TARRY_URL": tarry.url, "TARRY_ADMIN_KEY": ADMIN_KEY}

    first = command("import", file, *options, **server)
    assert output(first) == "21 rows read, 0 repeated, 1 skipped.\n"
    assert "a.csv: skipped line 24: time: 'bald'" in first.stderr
    write("a.csv", "\n".join(["Wer;Zeit;x;y", *lines]))
    assert output(command("import", file, *options, **server)).startswith("0 rows read, 21 rep")
    [visit] = site.visits()
    assert (visit["source"], visit["start"][:19], visit["duration"]) == ("hall", at(0)[:19], 20)
    assert site.feed() == []
    assert "nowhere" in complaint(command("import", file, "--site", "nowhere", **server))


def test_cameras_whose_ids_clash_stay_apart(detected, write):
    lines = [f"Cam {1 + (t > 10)},7,{at(t)},0,0" for t in range(21)]
    lines += [f"Cam 2,8,{at(t)},0,0" for t in range(21)]
    file = write("a.csv", "\n".join(["camera,id,time,x,y", *lines]))
    alerts = detected(TWO_CAMERAS, day(-1), file).alerts
    assert [(each["source"], each["zone"], each["track"]) for each in alerts] == [
        ("cam-2", "right", "8")
    ]


def test_positions_must_say_which_of_several_cameras_is_theirs(detected, write):
    file = write("a.csv", "\n".join(["id,time,x,y", *(f"7,{at(t)},0,0" for t in range(21))]))
    with pytest.raises(Refusal, match="--source"):
        detected(TWO_CAMERAS, day(-1), file)
    [alert] = detected(TWO_CAMERAS, day(-1), file, source="cam-1").alerts
    assert alert["zone"] == "left"


def test_rows_that_are_too_large_for_one_request_go_in_several(client, site, write, monkeypatch):
    monkeypatch.setattr(upload, "MAX_BODY_BYTES", 1000)
    site.zone()
    lines = [f"{zone},{at(n)},{at(n + 5)}" for n, zone in enumerate(["z"] * 9 + ["attic"])]
    files = upload.Files([write("a.csv", "\n".join(["zone,start,end", *lines]))], Reading("UTC"))
    assert upload.upload(client, site.name, files, bars()).rejected == 1
    assert site.spans() == [(n, n + 5) for n in range(9)]
