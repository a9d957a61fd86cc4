"""Where tracks are at a moment, and where they went."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from tarry.domain.episodes import MAX_TRACKS
from tarry.domain.errors import Invalid
from tarry.domain.settings import Label
from tarry.domain.sources import Source
from tarry.domain.times import SECOND, from_datetime, to_datetime
from tarry.store import pictures, sightings
from tarry.web.access import Reader
from tarry.web.paging import Page, Paged
from tarry.web.parameters import Sites, SlugInPath, Time
from tarry_metrics.viewing import At, OneSource, Viewing

MAX_IN_VIEW = 2000
MAX_STEPS = 600
_FINEST_STEP = SECOND // 5

router = APIRouter(prefix="/sites/{site}", tags=["metrics"])


class TrackView(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    source: str
    track: str
    class_: str | None = Field(alias="class")
    path: list[tuple[float, float, float]] = Field(
        description="In order: the seconds after `start`, x and y."
    )


class TracksView(BaseModel):
    start: datetime
    end: datetime
    items: list[TrackView]
    truncated: bool = Field(description="Whether there were more tracks than an answer holds.")


class CameraView(BaseModel):
    name: str


@router.get("/cameras")
def list_cameras(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[CameraView]:
    """The sources that have positions or an image to show, which card readers do not."""
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        names = {row.source for row in pictures.page(db, viewing.site.id, pictures.PLAN, None)}
    names |= {each.name for each in viewing.cameras(None).values() if not each.deleted}
    return paging.by_name(names, lambda name: CameraView(name=name))


@router.get("/tracks")
def list_tracks(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    at: At,
    source: OneSource = None,
    within: Annotated[int, Query(ge=1, le=60, description="Seconds before `at`.")] = 5,
) -> TracksView:
    """Up to 2,000 tracks that were seen just before a moment, with a position for each second."""
    sightings.index_new_positions(sites.engine)
    length = within * SECOND
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        cameras = viewing.cameras(source)
        moments = {
            id_: moment
            for id_, moment in viewing.moments(at).items()
            if id_ in cameras and (cameras[id_].newest or 0) >= moment - length
        }
        found = sightings.recent(db, moments, length, MAX_IN_VIEW + 1)
    end = viewing.moment(at)
    return _show(viewing, cameras, found, end - length, end, MAX_IN_VIEW)


@router.get("/paths")
def list_paths(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    track: Annotated[list[Label], Query(max_length=MAX_TRACKS, description="Repeat it for more.")],
    from_: Annotated[Time, Query(alias="from")],
    to: Annotated[Time, Query(description="Exclusive.")],
    source: OneSource = None,
) -> TracksView:
    """Where up to 20 named tracks went, thinned evenly to 600 positions each."""
    start, end = from_datetime(from_), from_datetime(to)
    if start > end:
        raise Invalid("from: it is later than `to`.")
    step = max(-((start - end) // MAX_STEPS), _FINEST_STEP)
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        cameras = viewing.cameras(source)
        found = sightings.paths(db, cameras, track, (start, end), step, MAX_TRACKS + 1)
    return _show(viewing, cameras, found, start, end, MAX_TRACKS)


def _show(
    viewing: Viewing,
    cameras: dict[int, Source],
    found: list[sightings.Path],
    start: int,
    end: int,
    limit: int,
) -> TracksView:
    items = [
        TrackView(
            source=cameras[each.source_id].name,
            track=each.track,
            class_=viewing.site.class_of(each.track, each.class_),
            path=list(zip(((t - start) / SECOND for t in each.times), each.x, each.y, strict=True)),
        )
        for each in found[:limit]
    ]
    return TracksView(
        start=to_datetime(start), end=to_datetime(end), items=items, truncated=len(found) > limit
    )
