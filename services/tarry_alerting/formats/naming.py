"""What all the SIEMs' formats say alike."""

from importlib.metadata import version
from typing import Any

from tarry.domain.alerts import Alert

PRODUCT = "Tarry"
VERSION = version("tarry")


def title(alert: Alert) -> str:
    """The same for all of a rule's alerts, since SIEMs group by it."""
    if alert.is_test:
        return "Test alert"
    return alert.finding.rule.removeprefix(":")


def known(**fields: Any) -> dict[str, Any]:
    """Their schemas have no null: what is unknown is left out."""
    return {name: value for name, value in fields.items() if value is not None}


def particulars(site: str, alert: Alert) -> dict[str, Any]:
    """What their schemas have no place for, under the names that Tarry's own format uses."""
    finding = alert.finding
    return known(
        alert_id=alert.id,
        status=alert.status,
        site=site,
        zone=finding.zone,
        source=finding.source,
        track=finding.track,
        tracks=finding.tracks,
        rules=finding.rules,
        value=finding.value,
        threshold=finding.threshold,
        peak=finding.peak,
        rarity_days=finding.rarity_days,
        reason=finding.reason,
        place=finding.place,
        verdict=alert.verdict,
        comment=alert.comment,
        test=alert.is_test,
    )
