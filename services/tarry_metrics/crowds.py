"""How many are in each zone, and where people spend the day."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tarry.domain.heat import heat
from tarry.domain.times import local_days, to_datetime
from tarry.store import sightings
from tarry.store.activity import QUARTER
from tarry.web.access import Reader
from tarry.web.parameters import Sites, SlugInPath
from tarry_metrics.viewing import At, OnDay, OneSource, Viewing

EXACT_BELOW = 100_000
POSITIONS_A_QUARTER = 4000

router = APIRouter(prefix="/sites/{site}", tags=["metrics"])


class OccupancyView(BaseModel):
    at: datetime
    live: bool = Field(description="Whether the site has had an event in the last day.")
    zones: dict[str, int] = Field(description="The visits under way in each.")


class HeatMapView(BaseModel):
    day: date
    cell: float = Field(description="The side of each square, in the site's units.")
    cells: list[Annotated[list[float], Field(min_length=3, max_length=3)]] = Field(
        description="Each square's lowest x and y, and its share of the day's positions."
    )
    sampled: bool = Field(description="Whether the shares are estimated from a part of them.")


@router.get("/occupancy")
def read_occupancy(site: SlugInPath, caller: Reader, sites: Sites, at: At) -> OccupancyView:
    """Of all zones at one moment."""
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        zones, moment = viewing.site.zones_by_id, viewing.moment(at)
        inside = sightings.occupancy(db, zones, [s.id for s in viewing.sources.values()], moment)
    counts = {zone.name: inside.get(zone.id, 0) for zone in zones.values()}
    return OccupancyView(at=to_datetime(moment), live=viewing.is_live, zones=counts)


@router.get("/heat-map")
def read_heat_map(
    site: SlugInPath, caller: Reader, sites: Sites, day: OnDay = None, source: OneSource = None
) -> HeatMapView:
    """Where one day's positions fall. On a busy day, up to 4,000 stand for each 15 minutes.

    A site in pixels with several cameras needs `source`.
    """
    sightings.index_new_positions(sites.engine)
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        day = day or viewing.newest_day
        start, end = local_days(day, day, viewing.site.settings.timezone)
        end = min(end, viewing.newest + 1)
        quarters = [(first, min(first + QUARTER, end)) for first in range(start, end, QUARTER)]
        cameras = viewing.scene(source)
        samples = sightings.every_place(db, cameras, (start, end), EXACT_BELOW)
        if samples is None:
            samples = sightings.sample(db, cameras, quarters, POSITIONS_A_QUARTER)
    cell, cells = heat(samples)
    sampled = any(each.weight > 1 for each in samples)
    return HeatMapView(day=day, cell=cell, cells=cells.tolist(), sampled=sampled)
