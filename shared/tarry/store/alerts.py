"""Alerts as they stand now. The feed has how they got there."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, cast, select, tuple_
from sqlalchemy.dialects.postgresql import JSONB, insert

from tarry.domain.alerts import Alert
from tarry.domain.incidents import Finding
from tarry.domain.times import Micros, Span
from tarry.store.tables import alerts, episodes, sites


class Filter(NamedTuple):
    span: Span
    zone: str | None = None
    rule: str | None = None
    status: str | None = None
    severity: str | None = None


def get(db: Connection, ids: Collection[str]) -> dict[str, Alert]:
    return {row.id: _alert(row) for row in db.execute(select(alerts).where(alerts.c.id.in_(ids)))}


def site_of(db: Connection, alert_id: str) -> str | None:
    query = select(sites.c.name).join(alerts, alerts.c.site_id == sites.c.id)
    site: str | None = db.scalar(query.where(alerts.c.id == alert_id))
    return site


def page(
    db: Connection, site_id: int, wanted: Filter, after: tuple[Micros, str] | None, limit: int
) -> list[Alert]:
    """Newest first."""
    start, end = wanted.span
    query = select(alerts).where(
        alerts.c.site_id == site_id, alerts.c.time >= start, alerts.c.time < end
    )
    for name in ("zone", "status", "severity"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(alerts.c[name] == value)
    if wanted.rule:
        tripped = cast(alerts.c.finding, JSONB)["rules"].has_key(wanted.rule)
        query = query.where((alerts.c.rule == wanted.rule) | tripped)
    if after:
        query = query.where(tuple_(alerts.c.time, alerts.c.id) < after)
    query = query.order_by(alerts.c.time.desc(), alerts.c.id.desc()).limit(limit)
    return [_alert(row) for row in db.execute(query)]


def save(db: Connection, site_id: int, changed: Collection[Alert]) -> None:
    rows = [
        {
            **msgspec.structs.asdict(alert),
            "site_id": site_id,
            **{name: getattr(alert.finding, name) for name in ("time", "zone", "rule", "severity")},
        }
        for alert in changed
    ]
    statement = insert(alerts)
    db.execute(
        statement.on_conflict_do_update(index_elements=["id"], set_=dict(statement.excluded)), rows
    )


def verdicts(db: Connection, zone_id: int, span: Span) -> list[Row[Any]]:
    """The start, end and verdict of each episode in the span that an operator has judged."""
    query = (
        select(episodes.c.start, episodes.c.end, alerts.c.verdict)
        .join(alerts, alerts.c.id == episodes.c.alert_id)
        .where(episodes.c.zone_id == zone_id, alerts.c.verdict.is_not(None))
        .where(episodes.c.end > span[0], episodes.c.start < span[1])
    )
    return list(db.execute(query))


def _alert(row: Row[Any]) -> Alert:
    return Alert(
        row.id, msgspec.convert(row.finding, Finding), row.status, row.verdict, row.comment
    )
