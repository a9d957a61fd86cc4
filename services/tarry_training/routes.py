"""Asking for jobs, and following them."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row

from tarry.domain.errors import Conflict, Invalid, NotFound
from tarry.domain.times import to_datetime
from tarry.projection.writer import Writer
from tarry.store import activity, jobs
from tarry.web.access import Admin, Caller, Reader
from tarry.web.paging import Number, Page, Paged, Paging
from tarry.web.parameters import Sites, SlugInPath
from tarry_training.requests import BacktestDays, TrainingDays

router = APIRouter(tags=["jobs"])


class Accepted(BaseModel):
    id: str


class JobView(BaseModel):
    id: str
    site: str
    kind: jobs.Kind
    request: dict[str, Any]
    status: jobs.Status
    progress: float = Field(description="From 0 to 1.")
    result: dict[str, Any] | None = Field(None, description="Lists leave it out.")
    error: str | None
    created_at: datetime
    finished_at: datetime | None


_DAYS = {"from": "2026-02-02", "to": "2026-02-12"}


@router.post("/sites/{site}/trainings", status_code=202)
def request_training(
    site: SlugInPath,
    body: Annotated[TrainingDays, Body(examples=[{**_DAYS, "exclude": ["2026-02-07"]}])],
    caller: Admin,
    sites: Sites,
) -> Accepted:
    """Trains and activates all the site's learned rules. Calibrated ones need four days of data."""
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        if set(body.chosen()).isdisjoint(activity.days(db, found.id, found.settings.timezone)):
            raise Invalid(
                f"from, to: there is no data to train on. Site {site} has no events from "
                f"{body.from_} to {body.to}{', but on excluded days' if body.exclude else ''}."
            )
        return Accepted(id=jobs.add(db, found.id, "training", body.model_dump(mode="json")))


@router.post("/sites/{site}/backtests", status_code=202)
def request_backtest(
    site: SlugInPath,
    body: Annotated[
        BacktestDays, Body(examples=[_DAYS, {**_DAYS, "zone": "printer", "budget": 2}])
    ],
    caller: Admin,
    sites: Sites,
) -> Accepted:
    """The job's `result.alerts` holds what the active rules would have raised. Nothing is sent.

    With a `budget`, `result.thresholds` has those that each of the zone's rules would then have.
    """
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        if body.zone and body.zone not in found.zones:
            raise Invalid(f"zone: site {site} has no zone {body.zone!r}.")
        request = body.model_dump(mode="json", exclude_none=True)
        return Accepted(id=jobs.add(db, found.id, "backtest", request))


@router.post("/sites/{site}/rebuilds", status_code=202)
def request_rebuild(site: SlugInPath, caller: Admin, sites: Sites) -> Accepted:
    """Derives all the site's visits afresh from its log, while ingestion goes on."""
    with sites.writing(site) as write:
        return Accepted(id=jobs.request_rebuild(write.db, write.site.id))


@router.get("/sites/{site}/jobs")
def list_jobs(
    site: SlugInPath, caller: Reader, sites: Sites, paging: Paged, kind: jobs.Kind | None = None
) -> Page[JobView]:
    """Newest first."""
    return _list(sites, site, kind, paging)


@router.get("/sites/{site}/trainings")
def list_trainings(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[JobView]:
    return _list(sites, site, "training", paging)


@router.get("/sites/{site}/backtests")
def list_backtests(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[JobView]:
    return _list(sites, site, "backtest", paging)


@router.get("/sites/{site}/rebuilds")
def list_rebuilds(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[JobView]:
    return _list(sites, site, "rebuild", paging)


@router.get("/jobs/{job_id}")
def read_job(job_id: UUID, caller: Reader, sites: Sites) -> JobView:
    with sites.engine.begin() as db:
        return _show(_find(db, job_id, caller))


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: UUID, caller: Admin, sites: Sites) -> None:
    """One that is unfinished stops, and activates nothing."""
    with sites.engine.begin() as db:
        job = _find(db, job_id, caller)
        if job.kind == "rebuild" and job.status != "succeeded":
            [newest] = jobs.page(db, job.site_id, "rebuild", None, 1)
            if job.status != "failed" or newest.id == job.id:
                raise Conflict("A rebuild must finish, or the site's visits would stay half old.")
        if job.kind == "erasure":
            raise Conflict("An erasure cannot be called off, and stays on record.")
        jobs.delete(db, job.id)


def _list(sites: Writer, site: str, kind: jobs.Kind | None, paging: Paging) -> Page[JobView]:
    with sites.engine.begin() as db:
        rows = jobs.page(db, sites.site(db, site).id, kind, paging.after(Number), paging.fetch)
    return paging.page(rows, lambda row: row.number, _show)


def _find(db: Connection, job_id: UUID, caller: Caller) -> Row[Any]:
    job = jobs.get(db, str(job_id))
    if job is None or not caller.reaches(job.site):
        raise NotFound(f"There is no job {job_id}.")
    return job


def _show(row: Row[Any]) -> JobView:
    finished_at = row.finished_at and to_datetime(row.finished_at)
    times = {"created_at": to_datetime(row.created_at), "finished_at": finished_at}
    return JobView.model_validate({**row._asdict(), **times})
