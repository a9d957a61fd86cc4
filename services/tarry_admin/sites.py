"""Sites, and the log of changes to their configuration."""

import time
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field
from sqlalchemy import Row

from tarry.domain.errors import NotFound
from tarry.domain.sites import SiteSettings
from tarry.domain.times import to_datetime
from tarry.projection import retention
from tarry.projection.writer import Writer
from tarry.store import changes, deletions, jobs
from tarry.store import sites as store
from tarry.web.access import Admin, Reader
from tarry.web.paging import Name, Number, Page, Paged
from tarry.web.parameters import AsRead, Sites, SlugInPath

router = APIRouter(prefix="/sites", tags=["sites"])

_PATIENCE_S = 5


class SiteView(SiteSettings):
    name: str
    version: int
    rebuild: str | None = Field(None, description="The job that this change has started.")


class ChangeView(BaseModel):
    kind: changes.Kind
    name: str
    version: int
    settings: dict[str, Any] | None = Field(description="Null for a deletion.")
    actor: str
    time: datetime


@router.put("/{site}")
def put_site(
    site: SlugInPath,
    body: Annotated[SiteSettings, AsRead, Body(examples=[{"timezone": "Europe/Paris"}])],
    caller: Admin,
    sites: Sites,
) -> SiteView:
    """Learned rules start learning again if the time zone changes.

    Leaving `retention_days` out switches retention off.
    """
    with sites.engine.begin() as db:
        store.create(db, site, body, caller.name)
    with sites.writing(site) as write:
        rebuild = None
        if body != write.site.settings:
            replace(write.site, settings=body).check_cameras(write.cameras)
            store.put(write.db, write.site, body, caller.name)
            if new_units := body.units != write.site.settings.units:
                # A rebuild joins ids afresh only where legs differ, and units change no leg.
                for zone in write.site.plan.areas:
                    retention.clear(write, zone)
            rebuild = write.reconfigure(rebuild=new_units)
            if body.retention_days and write.cameras:
                jobs.request_once(write.db, write.site.id, "retention")
        row = store.page(write.db, [site])[0]
    return _show(row, rebuild)


@router.get("")
def list_sites(caller: Reader, sites: Sites, paging: Paged) -> Page[SiteView]:
    with sites.engine.begin() as db:
        rows = store.page(db, caller.sites, paging.after(Name) or "", paging.fetch)
    return paging.page(rows, lambda row: row.name, _show)


@router.get("/{site}")
def read_site(site: SlugInPath, caller: Reader, sites: Sites) -> SiteView:
    with sites.engine.begin() as db:
        rows = store.page(db, [site])
    if not rows:
        raise NotFound(f"There is no site {site!r}.")
    return _show(rows[0])


@router.delete("/{site}", status_code=204)
def delete_site(site: SlugInPath, caller: Admin, sites: Sites) -> None:
    """Erases all that it has stored. Its records in the feed keep their places, but name nobody.

    What cannot be removed within a few seconds is out of reach, and goes in the background.
    """
    with sites.writing(site) as write:
        deletions.begin(write.db, write.site, caller.name)
        write.reconfigure(refit=False)
    clear_away(sites, write.site.id)


def clear_away(sites: Writer, site_id: int | None = None) -> None:
    """Spend a few seconds on removing what this deleted site, or any, has left."""
    deadline = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        with sites.engine.begin() as db:
            if not deletions.step(db, site_id):
                return


@router.get("/{site}/changes")
def list_changes(site: SlugInPath, caller: Admin, sites: Sites, paging: Paged) -> Page[ChangeView]:
    """Every version of the site's configuration, oldest first. Alerts name these versions."""
    with sites.engine.begin() as db:
        sites.site(db, site)
        rows = changes.page(db, site, paging.after(Number) or 0, paging.fetch)
    return paging.page(
        rows,
        lambda row: row.id,
        lambda row: ChangeView.model_validate({**row._asdict(), "time": to_datetime(row.time)}),
    )


def _show(row: Row[Any], rebuild: str | None = None) -> SiteView:
    return SiteView(name=row.name, version=row.version, rebuild=rebuild, **row.settings)
