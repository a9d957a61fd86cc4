"""Bodies for the tests, and short ways to read them."""

import json
from datetime import datetime

from tarry.domain.times import from_datetime
from tarry_ingestion.formats import POSITIONS, Reading, decode

PARIS = Reading("Europe/Paris")
NOON = "2026-03-14T12:00:00Z"
POSITION = {"track": "a", "time": NOON, "x": 1.5, "y": 2}
EVENT = {"track": "a", "time": NOON, "zone": "lab", "type": "enter"}


def at(iso):
    return from_datetime(datetime.fromisoformat(iso))


def from_json(rows, layout=POSITIONS):
    text = rows if isinstance(rows, str) else json.dumps(rows)
    return decode(text.encode(), "application/json", layout, PARIS)


def from_ndjson(*lines, layout=POSITIONS):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return decode(text.encode(), "application/x-ndjson", layout, PARIS)


def from_csv(*lines, layout=POSITIONS, **options):
    reading = Reading("Europe/Paris", **options)
    return decode("\n".join(lines).encode(), "text/csv", layout, reading)


def reasons(decoded):
    return {rejection.row: rejection.reason for rejection in decoded.rejected}
