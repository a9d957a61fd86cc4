"""Alerts as they stand now. The feed has how they got there."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Integer, Row, Text, Uuid, cast, select, tuple_

from tarry.domain.alerts import Alert
from tarry.domain.incidents import Finding
from tarry.domain.times import Micros, Span
from tarry.store.database import as_json, run
from tarry.store.tables import Instant, alerts, episodes, sites, table

alert_rules = table(
    "alert_rules",
    alert_id=Uuid(as_uuid=False),
    time=Instant,
    site_id=Integer,
    rule=Text,
    zone=Text,
    severity=Text,
    status=Text,
)

_FINDING = msgspec.json.Decoder(Finding)
_ALERTS = select(
    cast(alerts.c.id, Text),
    cast(alerts.c.finding, Text),
    alerts.c.status,
    alerts.c.verdict,
    alerts.c.comment,
)

_SAVE = """
    WITH changed AS (
        SELECT *, instant((finding->>'time')::bigint) AS time, finding->>'rule' AS rule,
               finding->>'zone' AS zone, finding->>'severity' AS severity
        FROM json_to_recordset(%(alerts)s::json)
             AS _ (id uuid, finding json, status text, verdict bool, comment text)),
    saved AS (
        INSERT INTO alerts (id, site_id, time, zone, rule, severity, status, verdict, comment,
                            finding)
        SELECT id, %(site)s::int, time, zone, rule, severity, status, verdict, comment, finding
        FROM changed
        ON CONFLICT (id) DO UPDATE
        SET (time, zone, rule, severity, status, verdict, comment, finding) = (
            excluded.time, excluded.zone, excluded.rule, excluded.severity, excluded.status,
            excluded.verdict, excluded.comment, excluded.finding)),
    tripped AS (
        SELECT id, rule FROM changed
        UNION SELECT id, json_array_elements_text(finding->'rules') FROM changed),
    dropped AS (
        DELETE FROM alert_rules
        WHERE alert_id = ANY (ARRAY(SELECT id FROM changed))
          AND (alert_id, rule) NOT IN (SELECT id, rule FROM tripped))
    INSERT INTO alert_rules
    SELECT id, time, %(site)s::int, tripped.rule, zone, severity, status
    FROM tripped JOIN changed USING (id)
    ON CONFLICT (alert_id, rule) DO UPDATE
    SET (time, zone, severity, status) = (
        excluded.time, excluded.zone, excluded.severity, excluded.status)
"""


class Filter(NamedTuple):
    span: Span
    zone: str | None = None
    rule: str | None = None
    status: str | None = None
    severity: str | None = None


def get(db: Connection, ids: Collection[str]) -> dict[str, Alert]:
    return {each.id: each for each in _alerts(db.execute(_ALERTS.where(alerts.c.id.in_(ids))))}


def site_of(db: Connection, alert_id: str) -> str | None:
    query = select(sites.c.name).join(alerts, alerts.c.site_id == sites.c.id)
    site: str | None = db.scalar(query.where(alerts.c.id == alert_id))
    return site


def page(
    db: Connection, site_id: int, wanted: Filter, after: tuple[Micros, str] | None, limit: int
) -> list[Alert]:
    """Newest first."""
    listed, id_ = (alert_rules, alert_rules.c.alert_id) if wanted.rule else (alerts, alerts.c.id)
    time, (start, end) = listed.c.time, wanted.span
    query = _ALERTS.where(listed.c.site_id == site_id, time >= start, time < end)
    for name in ("zone", "rule", "status", "severity"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(listed.c[name] == value)
    if after:
        query = query.where(tuple_(time, id_) < after)
    if wanted.rule:
        query = query.join_from(listed, alerts, id_ == alerts.c.id)
    return _alerts(db.execute(query.order_by(time.desc(), id_.desc()).limit(limit)).all())


def save(db: Connection, site_id: int, changed: Collection[Alert]) -> None:
    """Of two states of one alert, the later stands."""
    run(db, _SAVE, site=site_id, alerts=as_json(list({each.id: each for each in changed}.values())))


def verdicts(db: Connection, zone_id: int, span: Span) -> list[Row[Any]]:
    """The start, end and verdict of each episode in the span that an operator has judged."""
    query = (
        select(episodes.c.start, episodes.c.end, alerts.c.verdict)
        .join(alerts, alerts.c.id == episodes.c.alert_id)
        .where(episodes.c.zone_id == zone_id, alerts.c.verdict.is_not(None))
        .where(episodes.c.end > span[0], episodes.c.start < span[1])
    )
    return list(db.execute(query))


def _alerts(rows: Iterable[Iterable[Any]]) -> list[Alert]:
    return [Alert(id_, _FINDING.decode(finding), *triage) for id_, finding, *triage in rows]
