"""Elastic Common Schema 9.4.0. What it has no field for is under `tarry`."""

from typing import Any

from tarry.domain.times import to_datetime
from tarry.store.feed import Entry
from tarry_alerting.formats.naming import PRODUCT, VERSION, known, particulars, title

_SEVERITIES = {"info": 1, "low": 21, "medium": 47, "high": 73, "critical": 99}
_OBSERVER = {"vendor": PRODUCT, "product": PRODUCT, "version": VERSION, "type": "ids"}


def show(entry: Entry, url: str) -> dict[str, Any]:
    record, alert = entry.record, entry.record.alert
    finding = alert.finding
    stored_at = to_datetime(entry.stored_at)
    return {
        "@timestamp": stored_at,
        "ecs": {"version": "9.4.0"},
        "message": finding.message,
        "tags": ["test"] if alert.is_test else [],
        "event": {
            # Elastic raises an alert of its own for each `alert`, and a change is no new incident.
            "kind": "alert" if record.action == "opened" else "event",
            "category": ["intrusion_detection"],
            "type": ["info"],
            "dataset": "tarry.alerts",
            "id": str(entry.id),
            "sequence": entry.id,
            "action": record.action,
            "severity": _SEVERITIES[finding.severity],
            "start": to_datetime(finding.time),
            "url": url,
        },
        "rule": {"id": finding.rule, "name": title(alert)},
        "observer": _OBSERVER,
        "labels": known(site=entry.site, zone=finding.zone, source=finding.source),
        "tarry": particulars(entry.site, alert) | known(actor=record.actor),
    }
