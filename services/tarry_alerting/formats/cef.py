"""ArcSight's Common Event Format: one line a record."""

import re

from tarry.store.feed import Entry
from tarry_alerting.formats.naming import PRODUCT, VERSION, title

_SEVERITIES = {"info": 1, "low": 3, "medium": 5, "high": 8, "critical": 10}
_MAX_VALUE = 1023

_ESCAPES = {"\\": r"\\", "=": r"\=", "\n": r"\n", "\r": r"\r"}
# CEF has no escape for the other controls, and some readers end a line at them.
_SPECIAL = re.compile(r"[\\=\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def show(entry: Entry, url: str) -> str:
    record, alert = entry.record, entry.record.alert
    finding = alert.finding
    plain = {
        "rt": entry.stored_at // 1000,
        "start": finding.time // 1000,
        "act": record.action,
        "cat": "test" if alert.is_test else "behaviour",
        "outcome": alert.status,
        "reason": finding.reason,
        "request": url,
        "suser": finding.track,
        "deviceExternalId": finding.source,
        "msg": finding.message,
    }
    labelled = (
        ("cs1", "alert_id", alert.id),
        ("cs2", "site", entry.site),
        ("cs3", "zone", finding.zone),
        ("cs4", "actor", record.actor),
        ("cs5", "comment", alert.comment),
        ("cs6", "verdict", None if alert.verdict is None else str(alert.verdict).lower()),
        ("cfp1", "value", finding.value),
        ("cfp2", "threshold", finding.threshold),
        ("cfp3", "peak", finding.peak),
    )
    pairs = [f"{key}={_value(value)}" for key, value in plain.items() if value is not None]
    pairs += [
        f"{key}Label={label} {key}={_value(v)}" for key, label, v in labelled if v is not None
    ]
    # A rule's name is a slug, so the header needs no escapes.
    header = f"CEF:0|{PRODUCT}|{PRODUCT}|{VERSION}|{finding.rule}|{title(alert)}"
    # The last value loses its trailing spaces, so it is one that has none.
    return f"{header}|{_SEVERITIES[finding.severity]}|{' '.join(pairs)} externalId={entry.id}"


def _value(value: object) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], "\ufffd"), str(value)[:_MAX_VALUE])
