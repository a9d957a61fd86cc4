"""Erasing one track or badge. Its id travels only in a body, since URLs end up in logs."""

from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Row

from tarry.domain.errors import Invalid
from tarry.domain.redaction import ERASED
from tarry.domain.settings import Label, Settings, Slug
from tarry.domain.times import to_datetime
from tarry.store import changes, jobs, tracks
from tarry.web.access import Admin
from tarry.web.paging import Number, Page, Paged
from tarry.web.parameters import Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/erasures", tags=["sites"])


class Subject(Settings):
    """Either `source` and `track`, or `badge`."""

    source: Slug | None = None
    track: Label | None = None
    badge: Label | None = None

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if not bool(self.source) == bool(self.track) != bool(self.badge):
            raise ValueError("give either source and track, or badge")
        if ERASED in (self.track, self.badge):
            raise ValueError(f"{ERASED} stands for an id that is erased already")
        return self


class ErasureView(BaseModel):
    id: str = Field(description="Also that of its job.")
    source: str | None = Field(description="Null for a badge.")
    actor: str
    status: jobs.Status
    created_at: datetime
    finished_at: datetime | None


_EXAMPLES = [{"badge": "4711"}, {"source": "default", "track": "17"}]


@router.post("", status_code=202)
def request_erasure(
    site: SlugInPath,
    body: Annotated[Subject, Body(examples=_EXAMPLES)],
    caller: Admin,
    sites: Sites,
) -> ErasureView:
    """It cannot be undone. The job's `result` counts what was found."""
    with sites.writing(site) as write:
        db, scope = write.db, tracks.badges(write.site.id)
        if body.source:
            if body.source not in write.memory.sources:
                raise Invalid(f"source: site {site} has no source {body.source!r}.")
            scope = write.memory.sources[body.source].id
        # The job holds only a number, so an id that just the roster knows is given one.
        [(_, number, _)] = tracks.number(db, [(scope, body.track or body.badge or "")])
        # A second job would find the number free, or given to somebody else.
        job_id = jobs.unfinished(db, write.site.id, "erasure", {"number": number})
        if job_id is None:
            request = {"source": body.source, "number": number, "actor": caller.name}
            job_id = jobs.add(db, write.site.id, "erasure", request)
        changes.record(db, site, "erasure", job_id, {"source": body.source}, caller.name)
        job = jobs.get(db, job_id)
    assert job is not None
    return _show(job)


@router.get("")
def list_erasures(
    site: SlugInPath, caller: Admin, sites: Sites, paging: Paged
) -> Page[ErasureView]:
    """Newest first. None says whom it erased."""
    with sites.engine.begin() as db:
        rows = jobs.page(db, sites.site(db, site).id, "erasure", paging.after(Number), paging.fetch)
    return paging.page(rows, lambda row: row.number, _show)


def _show(job: Row[Any]) -> ErasureView:
    return ErasureView(
        id=job.id,
        source=job.request["source"],
        actor=job.request["actor"],
        status=job.status,
        created_at=to_datetime(job.created_at),
        finished_at=job.finished_at and to_datetime(job.finished_at),
    )
