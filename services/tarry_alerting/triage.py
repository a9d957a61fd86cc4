"""Alerts as they stand, and what operators do with them."""

from datetime import datetime
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Body, Query, Response
from msgspec.structs import replace
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from tarry.domain.alerts import TEST_RULE, Action, Alert, Record, Status
from tarry.domain.episodes import Severity
from tarry.domain.errors import Conflict, NotFound
from tarry.domain.incidents import Finding
from tarry.domain.settings import Comment, Settings, Slug
from tarry.domain.times import to_datetime
from tarry.projection.writer import Writer
from tarry.store import alerts, changes, episodes
from tarry.web.access import Admin, Caller, Operator, Reader
from tarry.web.exports import AS_CSV, ListFormat
from tarry.web.paging import Id, Instant, Page, Paged
from tarry.web.parameters import Between, RuleName, Sites, SlugInPath
from tarry.web.records import AlertView, alert_fields
from tarry_alerting import export

router = APIRouter(tags=["alerts"])


class Acknowledgement(Settings):
    comment: Comment | None = None


class Closing(Acknowledgement):
    verdict: bool = Field(
        description="True: training leaves the incident out. False: training counts it as normal."
    )


class EpisodeView(BaseModel):
    rule: str
    time: datetime
    start: datetime
    end: datetime
    threshold: float
    peak: float
    message: str


class AlertDetail(AlertView):
    episodes: list[EpisodeView] = Field(description="As far as each has got by now.")


@router.get("/sites/{site}/alerts", response_model=Page[AlertView], responses=AS_CSV)
def list_alerts(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    span: Between,
    paging: Paged,
    zone: Slug | None = None,
    rule: Annotated[RuleName | None, Query(description="Any of its `rules`.")] = None,
    status: Status | None = None,
    severity: Severity | None = None,
    format: ListFormat = "json",
) -> Page[AlertView] | Response:
    """Newest first."""
    wanted = alerts.Filter(span, zone, rule, status, severity)
    if format == "csv":
        return export.as_csv(sites, sites.current(site), wanted)
    with sites.engine.begin() as db:
        after = paging.after(tuple[Instant, Id])
        found = alerts.page(db, sites.site(db, site).id, wanted, after, paging.fetch)
    return paging.page(
        found,
        lambda alert: (alert.finding.time, alert.id),
        lambda alert: AlertView(**alert_fields(site, alert)),
    )


@router.post("/sites/{site}/alerts/test", status_code=201)
def raise_test_alert(
    site: SlugInPath, caller: Admin, sites: Sites, severity: Severity = "info"
) -> AlertView:
    """It goes wherever a real one would, marked as a test. No silence holds it back.

    It has no episode, so no verdict on it reaches training.
    """
    message = f"This is a test alert, which {caller.name} asked for. Nothing has happened."
    with sites.writing(site) as write:
        finding = Finding(
            time=write.now, severity=severity, message=message, rule=TEST_RULE, rules=(TEST_RULE,)
        )
        alert = Alert(str(uuid4()), finding)
        write.records.append(Record("opened", alert, caller.name))
        changes.record(write.db, site, "alert", alert.id, {"test": True}, caller.name)
    return AlertView(**alert_fields(site, alert))


@router.get("/alerts/{alert_id}")
def read_alert(alert_id: UUID, caller: Reader, sites: Sites) -> AlertDetail:
    with sites.engine.begin() as db:
        site = _site_of(db, str(alert_id), caller)
        alert = alerts.get(db, [str(alert_id)])[str(alert_id)]
        behind = [
            EpisodeView(
                rule=each.rule,
                time=to_datetime(each.time),
                start=to_datetime(each.start),
                end=to_datetime(each.end),
                threshold=each.threshold,
                peak=each.peak,
                message=each.message,
            )
            for each in episodes.of_alert(db, alert.id)
        ]
    return AlertDetail(**alert_fields(site, alert), episodes=behind)


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge_alert(
    alert_id: UUID,
    caller: Operator,
    sites: Sites,
    body: Annotated[Acknowledgement | None, Body(examples=[{"comment": "On my way."}])] = None,
) -> AlertView:
    comment = body.comment if body else None
    return _change(sites, str(alert_id), caller, "acknowledged", None, comment)


@router.post("/alerts/{alert_id}/close")
def close_alert(
    alert_id: UUID,
    body: Annotated[Closing, Body(examples=[{"verdict": False, "comment": "A repair."}])],
    caller: Operator,
    sites: Sites,
) -> AlertView:
    """Closing it again corrects the verdict."""
    return _change(sites, str(alert_id), caller, "closed", body.verdict, body.comment)


def _change(
    sites: Writer,
    alert_id: str,
    caller: Caller,
    status: Status,
    verdict: bool | None,
    comment: str | None,
) -> AlertView:
    with sites.engine.begin() as db:
        site = _site_of(db, alert_id, caller)
    with sites.writing(site) as write:
        old: Alert = alerts.get(write.db, [alert_id])[alert_id]
        if old.status in ("withdrawn", "silenced") or (old.status == "closed" != status):
            raise Conflict(f"The alert is {old.status}.")
        alert = replace(old, status=status, verdict=verdict, comment=comment or old.comment)
        if alert != old:
            action: Action = "closed" if status == "closed" != old.status else "updated"
            write.records.append(Record(action, alert, caller.name))
        settings = {"status": status, "verdict": verdict}
        changes.record(write.db, site, "alert", alert_id, settings, caller.name)
    return AlertView(**alert_fields(site, alert))


def _site_of(db: Connection, alert_id: str, caller: Caller) -> str:
    site = alerts.site_of(db, alert_id)
    if site is None or not caller.reaches(site):
        raise NotFound(f"There is no alert {alert_id}.")
    return site
