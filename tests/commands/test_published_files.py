"""Other people's files, untouched. They are not part of the project."""

import csv
import gzip
import os
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import polars as pl
import pytest

from tarry_cli import site_file
from tarry_cli.progress import bars
from tarry_cli.upload import Files, upload
from tarry_ingestion.formats import Reading, read_file
from tests.api import ok
from tests.formats.samples import at

EXAMPLES = Path(__file__).parents[2] / "examples"
ODENSE = "Europe/Copenhagen"


def published(name, setting="TARRY_DATA_DIR"):
    path = Path(os.environ.get(setting, ""), name)
    if setting not in os.environ or not path.exists():
        pytest.skip(f"{setting} has no {name}")
    return path


def rows_of(path, reading):
    parts = [part.decoded for part in read_file(path, reading)]
    assert not any(part.rejected for part in parts)
    return pl.concat(part.rows for part in parts).drop("row", "class")


def test_the_badge_rules_find_person_30s_three_exits_and_two_entries_without_exit(detected):
    log = published("vast2009/proxLog.csv.gz")
    alerts, summary = detected((EXAMPLES / "vast2009.yaml").read_text(), "2007-12-31", log)
    assert summary.endswith(" 0 skipped.")
    assert sorted((alert["rule"], alert["track"], alert["time"][:10]) for alert in alerts) == [
        ("slipped-in", "30", "2008-01-10"),
        ("slipped-in", "30", "2008-01-17"),
        ("slipped-in", "30", "2008-01-24"),
        ("slipped-out", "38", "2008-01-04"),
        ("slipped-out", "49", "2008-01-08"),
    ]


def test_each_stay_of_vast_2016_lasts_until_its_card_s_next_row(client, site):
    log = published("vast2016/proxOut-MC2.csv.gz")
    office = site_file.read(EXAMPLES / "vast2016.yaml").model_copy(update={"name": site.name})
    office.put(client)
    uploaded = upload(client, site.name, Files([log], office.files.reading("UTC")), bars())
    assert (uploaded.accepted, uploaded.duplicates, uploaded.rejected) == (29_762, 1, 0)

    entries = defaultdict(set)
    with gzip.open(log, "rt") as lines:
        for row in csv.DictReader(lines, skipinitialspace=True):
            zone = office.readers[f"{row['floor']}/{row['zone']}"].zone
            entries[row["prox-id"]].add((datetime.fromisoformat(f"{row['timestamp']}Z"), zone))
    for zone in ("server-room", "floor-2-zone-3", "floor-1-zone-2"):
        expected = {
            (card, start, min(end, start + timedelta(days=1)))
            for card, own in entries.items()
            for (start, here), (end, _) in pairwise(sorted(own))
            if here == zone
        }
        found = {
            (visit["track"], *map(datetime.fromisoformat, (visit["start"], visit["end"])))
            for visit in site.visits(zone=zone)
        }
        assert found == expected


def test_the_robot_s_sightings_of_vast_2016_are_positions_with_the_floor_as_height():
    reading = site_file.read(EXAMPLES / "vast2016.yaml").files.reading("UTC")
    rows = rows_of(published("vast2016/proxMobileOut-MC2.csv.gz"), reading)
    assert rows.row(0) == ("vlagos001", at("2016-05-31T09:00Z"), 174, 15, 1)
    assert rows.height - rows.n_unique() == 9042


def test_a_xovis_export_has_epoch_times_and_names_its_camera(client, site):
    export = published("sdu/raw_xovis.csv")
    rows = rows_of(export, Reading(ODENSE))
    assert rows.row(0) == ("27966", 1557995040213000, 266, 186, None, "D8:80:39:D8:42:9E")
    assert upload(client, site.name, Files([export], Reading(ODENSE)), bars()).accepted == 1312
    assert [source["name"] for source in site.items("/sources")] == ["d8-80-39-d8-42-9e"]


def test_a_pozyx_export_has_local_times_and_millimetres():
    rows = rows_of(published("sdu/raw_uwbtags.csv"), Reading(ODENSE, length_unit="mm"))
    assert rows.row(0) == ("0x6733", at("2019-05-16T08:24:06.577Z"), 1.995, 0.946, 0.552)
    assert rows.height == 827


def test_an_uhppoted_event_is_posted_as_it_is(site):
    sample = published("samples/access-control/uhppoted_event.json", "TARRY_FORMATS_DIR")
    site.put(timezone="America/Los_Angeles").zone("lab")
    ok(site.request("PUT", "/readers/405419896/4", {"zone": "lab"}))
    assert ok(site.http.post(f"{site.path}/events", content=sample.read_bytes()))["accepted"] == 1
    [visit] = site.visits()
    assert (visit["zone"], visit["track"]) == ("lab", "8165538")
    assert datetime.fromisoformat(visit["start"]) == datetime(2019, 8, 9, 23, 18, 55, tzinfo=UTC)
    from_file = rows_of(sample, Reading("America/Los_Angeles")).drop("source")
    assert from_file.row(0) == ("8165538", at(visit["start"]), None, "enter", "405419896/4")
