"""Sources. One exists from its first use, so these routes are only for other settings."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from tarry.domain.errors import Conflict, NotFound
from tarry.domain.sites import Site
from tarry.domain.sources import Source, SourceSettings, Tracker
from tarry.domain.times import to_datetime
from tarry.store import sites as store
from tarry.store import sources
from tarry.web.access import Admin, Reader
from tarry.web.paging import Page, Paged
from tarry.web.parameters import AsRead, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/sources", tags=["sources"])


class SourceState(BaseModel):
    newest_event: datetime | None
    last_heard: datetime
    silent: bool
    format: str | None = Field(description="The camera format that it posts, if any.")
    camera: str | None = Field(description="The camera that its payloads name, if any.")
    track_timeout: float = Field(description="The one in force.")
    idle_timeout: float = Field(description="The one in force.")
    calibration_error: float | None = Field(
        description="By how many metres the fit misses its pairs (RMS). Four always fit exactly."
    )


class SourceView(SourceSettings):
    name: str
    version: int
    state: SourceState
    rebuild: str | None = Field(None, description="The job that this change has started.")


@router.put("/{source}")
def put_source(
    site: SlugInPath,
    source: SlugInPath,
    body: Annotated[
        SourceSettings, AsRead, Body(examples=[{"track_timeout": 10, "heartbeat": 60}])
    ],
    caller: Admin,
    sites: Sites,
) -> SourceView:
    with sites.writing(site) as write:
        found, rebuild = write.source(source, live=False), None
        if body != found.settings:
            if body.heartbeat != found.settings.heartbeat:
                write.hear(found, "The source's heartbeat was changed.")
            before, timeouts = found.settings, found.timeouts_s
            if body.calibration not in (None, before.calibration):
                _need_metres(write.site)
            if (body.calibration, body.frame_size) != (before.calibration, before.frame_size):
                found.recalibrated = found.newest or 0
            found.version = store.put_source(write.db, write.site, source, body, caller.name)
            found.settings = body
            rebuild = write.reconfigure(
                rebuild=found.has_positions and found.timeouts_s != timeouts
            )
        return _show(found, rebuild)


@router.get("")
def list_sources(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[SourceView]:
    with sites.engine.begin() as db:
        found = sources.load(db, sites.site(db, site).id)
    names = (name for name, source in found.items() if not source.deleted)
    return paging.by_name(names, lambda name: _show(found[name]))


@router.get("/{source}")
def read_source(site: SlugInPath, source: SlugInPath, caller: Reader, sites: Sites) -> SourceView:
    with sites.engine.begin() as db:
        return _show(_find(sources.load(db, sites.site(db, site).id), source))


@router.delete("/{source}", status_code=204)
def delete_source(site: SlugInPath, source: SlugInPath, caller: Admin, sites: Sites) -> None:
    """Its events and visits stay. If it posts again, it is back with only its timeouts."""
    with sites.writing(site) as write:
        found = _find(write.memory.sources, source)
        write.hear(found, "The source was deleted.")
        # Under other timeouts, the next rebuild would split or join its past visits.
        kept = found.timeouts_s if found.has_positions else ()
        found.tracker = Tracker(None, None, *kept)
        found.recalibrated = found.newest or 0
        store.delete_source(write.db, write.site, found, caller.name)
        write.reconfigure()


def _need_metres(site: Site) -> None:
    if site.settings.units != "m":
        raise Conflict(f"calibration: it gives metres, but site {site.name} is in pixels.")


def _find(found: Mapping[str, Source], name: str) -> Source:
    if name not in found or found[name].deleted:
        raise NotFound(f"There is no source {name!r}.")
    return found[name]


def _show(source: Source, rebuild: str | None = None) -> SourceView:
    calibration = source.settings.calibration
    state = SourceState(
        newest_event=to_datetime(source.newest) if source.newest else None,
        last_heard=to_datetime(source.heard),
        silent=source.silent,
        format=source.tracker.format,
        camera=source.tracker.camera,
        track_timeout=source.timeouts_s[0],
        idle_timeout=source.timeouts_s[1],
        calibration_error=calibration.error_m if calibration else None,
    )
    return SourceView(
        name=source.name,
        version=source.version,
        state=state,
        rebuild=rebuild,
        **dict(source.settings),
    )
