"""How alerts look to callers."""

from datetime import datetime
from typing import Any

import msgspec
from pydantic import BaseModel, Field

from tarry.domain.alerts import Action, Alert, Record, Status
from tarry.domain.episodes import Severity
from tarry.domain.times import Micros, to_datetime
from tarry.store.feed import Entry


class VersionsView(BaseModel):
    zone: int | None
    rule: int | None
    model: int | None


class AlertView(BaseModel):
    alert_id: str
    status: Status
    site: str
    source: str | None
    zone: str | None
    rule: str
    track: str | None
    time: datetime = Field(description="Event time at which the threshold was passed.")
    value: float | None = Field(description="At `time`.")
    threshold: float | None
    peak: float | None = Field(description="The highest value known when this was written.")
    rarity_days: float | None = Field(description="Days between such peaks by chance.")
    severity: Severity
    message: str
    reason: str | None = Field(description="What a movement rule saw, such as `wrong_way`.")
    place: tuple[float, float] | None = Field(description="Where it saw that: x and y.")
    count: int = Field(description="How many times the track did it.")
    rules: list[str] = Field(description="All that the incident has tripped.")
    tracks: list[str]
    versions: VersionsView
    verdict: bool | None
    comment: str | None
    test: bool = Field(description="Whether it was only asked for, to check the wiring.")


class RecordView(AlertView):
    id: int
    action: Action
    actor: str | None = Field(description="The key that made the change, unless events did.")
    stored_at: datetime
    url: str | None = Field(description="The alert's page in the console. Null in a back-test.")


def alert_fields(site: str, alert: Alert) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(alert.finding),
        "time": to_datetime(alert.finding.time),
        "alert_id": alert.id,
        "site": site,
        "status": alert.status,
        "verdict": alert.verdict,
        "comment": alert.comment,
        "test": alert.is_test,
    }


def record_fields(entry: Entry, url: str | None) -> dict[str, Any]:
    return {
        "id": entry.id,
        "action": entry.record.action,
        **alert_fields(entry.site, entry.record.alert),
        "actor": entry.record.actor,
        "stored_at": to_datetime(entry.stored_at),
        "url": url,
    }


def show_record(id_: int, site: str, stored_at: Micros, record: Record) -> RecordView:
    return RecordView(**record_fields(Entry(id_, site, stored_at, record), None))
