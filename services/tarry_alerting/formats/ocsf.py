"""OCSF 1.8.0, class Detection Finding."""

from typing import Any

from tarry.store.feed import Entry
from tarry_alerting.formats.naming import PRODUCT, VERSION, known, particulars, title

_CLASS = 2004
_ACTIVITIES = {
    "opened": (1, "Create"),
    "updated": (2, "Update"),
    "closed": (3, "Close"),
    "withdrawn": (3, "Close"),
}
_SEVERITIES = {
    "info": (1, "Informational"),
    "low": (2, "Low"),
    "medium": (3, "Medium"),
    "high": (4, "High"),
    "critical": (5, "Critical"),
}
_STATUSES = {
    "open": (1, "New"),
    "acknowledged": (2, "In Progress"),
    "silenced": (3, "Suppressed"),
    "closed": (4, "Resolved"),
    "withdrawn": (6, "Deleted"),
}
_BY_RULE, _BEHAVIORAL = 1, 2
_PRODUCT = {"name": PRODUCT, "vendor_name": PRODUCT, "version": VERSION}


def show(entry: Entry, url: str) -> dict[str, Any]:
    record, alert = entry.record, entry.record.alert
    finding = alert.finding
    activity_id, activity = _ACTIVITIES[record.action]
    severity_id, severity = _SEVERITIES[finding.severity]
    status_id, status = _STATUSES[alert.status]
    places = {"site": entry.site, "zone": finding.zone, "source": finding.source}
    return known(
        category_uid=2,
        category_name="Findings",
        class_uid=_CLASS,
        class_name="Detection Finding",
        activity_id=activity_id,
        activity_name=activity,
        type_uid=_CLASS * 100 + activity_id,
        severity_id=severity_id,
        severity=severity,
        status_id=status_id,
        status=status,
        is_alert=record.action == "opened",
        time=entry.stored_at // 1000,
        start_time=finding.time // 1000,
        message=finding.message,
        comment=alert.comment,
        metadata=known(
            version="1.8.0",
            uid=str(entry.id),
            logged_time=entry.stored_at // 1000,
            product=_PRODUCT,
            labels=["test"] if alert.is_test else None,
        ),
        finding_info={
            "uid": alert.id,
            "title": title(alert),
            "src_url": url,
            "analytic": {
                "name": finding.rule,
                "type_id": _BY_RULE if finding.versions.model is None else _BEHAVIORAL,
            },
        },
        resources=[{"type": kind, "name": name} for kind, name in places.items() if name],
        evidences=[{"data": particulars(entry.site, alert)}],
        unmapped=known(action=record.action, actor=record.actor),
    )
