"""Visits."""

from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from tarry.domain.settings import Slug
from tarry.domain.times import to_datetime
from tarry.domain.visits import Kind, Visit
from tarry.store import sources, visits
from tarry.web.access import Reader
from tarry.web.exports import AS_CSV, ListFormat
from tarry.web.paging import Instant, Number, Page, Paged
from tarry.web.parameters import Between, Class, Sites, SlugInPath
from tarry_metrics import visits_export

router = APIRouter(tags=["metrics"])

_Cursor = tuple[Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)], Number, Instant, Kind]


class VisitView(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    zone: str
    source: str
    track: str | None
    tracks: list[str] = Field(description="All its ids, if the tracker changed them.")
    class_: str | None = Field(alias="class")
    start: datetime
    end: datetime | None = Field(description="Null while it is open.")
    duration: float | None = Field(description="Seconds so far. Null for a badge that was lost.")
    lost: bool = Field(description="Whether it ended without anyone being seen to leave.")


@router.get("/sites/{site}/visits", response_model=Page[VisitView], responses=AS_CSV)
def list_visits(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    span: Between,
    paging: Paged,
    zone: Slug | None = None,
    class_: Class = None,
    format: ListFormat = "json",
) -> Page[VisitView] | Response:
    """Those that start between `from` and `to`, in order of their start."""
    if format == "csv":
        return visits_export.as_csv(sites, sites.current(site), zone, span, class_)
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        zone_ids = [found.zone(zone).id] if zone else list(found.zones_by_id)
        rows = visits.page(db, zone_ids, span, class_, paging.after(_Cursor), paging.fetch)
        source_names = {each.id: name for name, each in sources.load(db, found.id).items()}

    def show(visit: Visit) -> VisitView:
        return VisitView(
            zone=found.zones_by_id[visit.zone_id].name,
            source=source_names[visit.source_id],
            track=visit.legs[0].track or None,
            tracks=[leg.track for leg in visit.legs if leg.track],
            class_=visit.class_,
            start=to_datetime(visit.start),
            end=None if visit.open else to_datetime(visit.until),
            duration=visit.seconds if visit.timed else None,
            lost=visit.lost,
        )

    return paging.page(rows, lambda visit: visit.key, show)
