"""Silences. Each is announced on the feed, so nobody can blind a SIEM without its knowing."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID, uuid4

from fastapi import APIRouter, Body
from msgspec.structs import replace
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row

from tarry.domain.alerts import Action, Alert, Record
from tarry.domain.errors import Invalid, NotFound, TooLarge
from tarry.domain.incidents import Finding
from tarry.domain.settings import Comment, Label, Settings, Slug
from tarry.domain.silences import Silence
from tarry.domain.times import from_datetime, to_datetime
from tarry.projection import heartbeats
from tarry.projection.writer import Write, Writer
from tarry.store import alerts, changes, silences
from tarry.web.access import Operator, Reader
from tarry.web.paging import Id, Instant, Page, Paged
from tarry.web.parameters import RuleName, Sites, SlugInPath, Time

RULE = ":silence"
MAX_SILENCES = 1000

router = APIRouter(prefix="/sites/{site}/silences", tags=["alerts"])


class SilenceSettings(Settings):
    """It covers the alerts that match all that it names."""

    until: Time
    from_: Time | None = Field(None, alias="from", description="Default: now.")
    zone: Slug | None = None
    rule: RuleName | None = None
    track: Label | None = None
    comment: Comment = ""

    def in_words(self) -> str:
        named = {"zone": self.zone, "rule": self.rule, "track": self.track}
        what = ", ".join(f"{kind} {name}" for kind, name in named.items() if name) or "the site"
        since = f" from {self.from_.isoformat()}" if self.from_ else ""
        return f"{what}{since} until {self.until.isoformat()}"


class SilenceView(BaseModel):
    id: str
    from_: datetime = Field(alias="from")
    until: datetime
    zone: str | None
    rule: str | None
    track: str | None
    comment: str
    actor: str


_EXAMPLE = {"until": "2036-03-02T18:00:00Z", "zone": "printer", "comment": "Being repaired."}


@router.post("", status_code=201)
def create_silence(
    site: SlugInPath,
    body: Annotated[SilenceSettings, Body(examples=[_EXAMPLE])],
    caller: Operator,
    sites: Sites,
) -> SilenceView:
    """Alerts that it covers are kept with the status `silenced`, and stay off the feed."""
    with sites.writing(site) as write:
        start = from_datetime(body.from_) if body.from_ else write.now
        silence = Silence(start, from_datetime(body.until), body.zone, body.rule, body.track)
        if silence.end <= max(start, write.now):
            raise Invalid("until: it must be in the future, and after `from`.")
        if body.zone and body.zone not in write.site.zones:
            raise Invalid(f"zone: site {site} has no zone {body.zone!r}.")
        if body.rule and body.rule not in (*write.site.rules, heartbeats.RULE):
            raise Invalid(f"rule: site {site} has no rule {body.rule!r}.")
        if len(silences.page(write.db, write.site.id, None, MAX_SILENCES)) >= MAX_SILENCES:
            raise TooLarge(f"A site can have {MAX_SILENCES:,} silences that have not ended.")
        message = f"{caller.name} silenced {body.in_words()}."
        finding = Finding(
            time=write.now, severity="info", message=message, rule=RULE, zone=body.zone
        )
        alert = Alert(str(uuid4()), finding, comment=body.comment or None)
        write.records.append(Record("opened", alert, caller.name))
        row = silences.add(write.db, write.site.id, alert.id, silence, body.comment, caller.name)
        # The trail outlasts an erasure, so it names no track and quotes no comment.
        settings = _show(row).model_dump(include={"from_", "until", "zone", "rule"}, by_alias=True)
        settings["one_track"] = body.track is not None
        changes.record(write.db, site, "silence", alert.id, settings, caller.name)
    return _show(row)


@router.get("")
def list_silences(
    site: SlugInPath, caller: Reader, sites: Sites, paging: Paged
) -> Page[SilenceView]:
    """Those that have not ended, the soonest to end first."""
    with sites.engine.begin() as db:
        after = paging.after(tuple[Instant, Id])
        rows = silences.page(db, sites.site(db, site).id, after, paging.fetch)
    return paging.page(rows, lambda row: (row.end, row.id), _show)


@router.get("/{silence_id}")
def read_silence(site: SlugInPath, silence_id: UUID, caller: Reader, sites: Sites) -> SilenceView:
    with sites.engine.begin() as db:
        return _show(_find(db, sites.site(db, site).id, str(silence_id)))


@router.delete("/{silence_id}", status_code=204)
def delete_silence(site: SlugInPath, silence_id: UUID, caller: Operator, sites: Sites) -> None:
    """Ends it now."""
    with sites.writing(site) as write:
        _end(write, str(silence_id), caller.name)
        changes.record(write.db, site, "silence", str(silence_id), None, caller.name)


def announce_ends(writer: Writer) -> None:
    with writer.engine.begin() as db:
        expired = silences.expired(db)
    for site, silence_id in expired:
        with suppress(NotFound), writer.writing(site) as write:
            _end(write, silence_id, None)


def _end(write: Write, silence_id: str, actor: str | None) -> None:
    silences.end(write.db, _find(write.db, write.site.id, silence_id).id)
    alert = alerts.get(write.db, [silence_id])[silence_id]
    action: Action = "updated" if alert.status == "closed" else "closed"
    ended = replace(alert, status="closed", comment="The silence has ended.")
    write.records.append(Record(action, ended, actor))
    sources = write.memory.sources.values()
    write.records += heartbeats.unsilence(write.db, write.site.id, sources, write.now)


def _find(db: Connection, site_id: int, silence_id: str) -> Row[Any]:
    row = silences.get(db, site_id, silence_id)
    if row is None:
        raise NotFound(f"There is no silence {silence_id}.")
    return row


def _show(row: Row[Any]) -> SilenceView:
    times = {"from": to_datetime(row.start), "until": to_datetime(row.end)}
    return SilenceView.model_validate({**row._asdict(), **times})
