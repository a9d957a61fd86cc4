"""Compares what clients were told with what is stored. Each function lists what is wrong."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from chaos.cluster import Cluster
from chaos.load import Source
from chaos.scenes import Alert

Faults = dict[str, Sequence[object]]
Record = dict[str, Any]

_STORED = """
    SELECT sites.name, tracks.name, time FROM positions
    JOIN tracks ON tracks.id = track_id JOIN sources ON sources.id = scope
    JOIN sites ON sites.id = site_id
    UNION ALL
    SELECT sites.name, tracks.name, time FROM zone_events
    JOIN tracks ON tracks.id = track_id JOIN sources ON sources.id = source_id
    JOIN sites ON sites.id = site_id
"""


def acknowledged(sources: Iterable[Source]) -> set[tuple[str, str, datetime]]:
    return {
        (source.site, row["track"], datetime.fromisoformat(row["time"]))
        for source in sources
        for row in source.acknowledged
    }


def events(cluster: Cluster, sources: Iterable[Source]) -> Faults:
    stored = Counter(cluster.sql(_STORED))
    return {
        "acknowledged events lost": sorted(acknowledged(sources) - stored.keys()),
        "events stored twice": [event for event, times in stored.items() if times > 1],
    }


def alerts(sources: Iterable[Source], feed: Sequence[Record], backtest: Iterable[Record]) -> Faults:
    expected = {(source.site, alert) for source in sources for alert in source.expected}
    latest = {record["alert_id"]: record for record in feed}.values()
    standing = {_alert(record) for record in latest if record["action"] != "withdrawn"}
    opened = Counter(_episode(*_alert(record)) for record in feed if record["action"] == "opened")
    wanted, tested = Counter(expected), Counter(map(_alert, backtest))
    return {
        "alerts missed": sorted(expected - standing),
        "alerts doubled": [episode for episode, times in opened.items() if times > 1],
        "alerts without cause": sorted(opened.keys() - {_episode(*each) for each in expected}),
        "back-test differences": sorted((wanted - tested) + (tested - wanted)),
    }


def feed(cluster: Cluster, read: Iterable[Record]) -> Faults:
    """A record that was read but is no longer stored counts as repeated: it will come again."""
    stored = Counter(cluster.sql("SELECT id, body->'alert'->>'id' FROM feed"))
    seen = Counter((record["id"], record["alert_id"]) for record in read)
    return {
        "feed records skipped": sorted(stored - seen),
        "feed records repeated": sorted(seen - stored),
    }


def jobs(cluster: Cluster, accepted: Iterable[str]) -> Faults:
    """One that failed or vanished did not finish either."""
    rows = cluster.sql("SELECT id::text, status, kind, error FROM jobs")
    vanished = set(accepted) - {row[0] for row in rows}
    return {"jobs never finished": [*vanished, *(row for row in rows if row[1] != "succeeded")]}


def _alert(record: Record) -> tuple[str, Alert]:
    time = datetime.fromisoformat(record["time"])
    return record["site"], Alert.of(record["rule"], record["track"], time)


def _episode(site: str, alert: Alert) -> tuple[str, str, str]:
    return site, alert.rule, alert.subject
