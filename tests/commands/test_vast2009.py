"""The badge rules on the log of the VAST Challenge 2009, which is not part of the project."""

import os
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[2]
LOG = ROOT / os.environ.get("TARRY_DATA_DIR", "../shared/data") / "vast2009" / "proxLog.csv.gz"

SITE = """
zones:
  classified: {learn: false}
rules:
  slipped-in: {kind: exit_without_entry, zone: classified}
  slipped-out: {kind: entry_without_exit, zone: classified}
"""


@pytest.mark.skipif(not LOG.exists(), reason="TARRY_DATA_DIR has no vast2009/proxLog.csv.gz")
def test_the_badge_rules_find_person_30s_three_exits_and_two_entries_without_exit(detected, write):
    types = {"prox-in-classified": "enter", "prox-out-classified": "exit"}
    swipes = pl.read_csv(LOG).filter(pl.col("Type").is_in(list(types)))
    events = swipes.with_columns(pl.col("Type").replace(types), zone=pl.lit("classified"))
    alerts = detected(SITE, "2007-12-31", write("swipes.csv", events.write_csv())).alerts
    assert sorted((alert["rule"], alert["track"], alert["time"][:10]) for alert in alerts) == [
        ("slipped-in", "30", "2008-01-10"),
        ("slipped-in", "30", "2008-01-17"),
        ("slipped-in", "30", "2008-01-24"),
        ("slipped-out", "38", "2008-01-04"),
        ("slipped-out", "49", "2008-01-08"),
    ]
