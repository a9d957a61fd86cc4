"""Window metrics."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from tarry.domain.metrics import Metric, WindowSettings
from tarry.domain.times import DAY, FOREVER, SECOND, from_seconds, to_datetime
from tarry.domain.windows import Window
from tarry.store import metrics
from tarry.web.access import Reader
from tarry.web.paging import Instant, Page, Paged
from tarry.web.parameters import Between, Class, Sites, SlugInPath

router = APIRouter(tags=["metrics"])


class WindowView(BaseModel):
    start: datetime
    end: datetime
    slot: int
    value: float


async def _shape(
    width: Annotated[int, Query(description="Seconds, in whole minutes.")] = 3600,
    shift: Annotated[int | None, Query(description="Default: the width.")] = None,
) -> WindowSettings:
    try:
        return WindowSettings(width=width, shift=shift)
    except ValidationError as error:
        errors = [{**each, "loc": each["loc"] or ("shift",)} for each in error.errors()]
        raise RequestValidationError(errors) from None


@router.get("/sites/{site}/zones/{zone}/metrics")
def list_metrics(
    site: SlugInPath,
    zone: SlugInPath,
    metric: Metric,
    caller: Reader,
    sites: Sites,
    shape: Annotated[WindowSettings, Depends(_shape)],
    span: Between,
    paging: Paged,
    request: Request,
    class_: Class = None,
) -> Page[WindowView]:
    """Every window whose last `shift` overlaps the time asked for, by default the last 24 hours.

    So a local day, from midnight to midnight, gives its own slots.
    """
    end = from_seconds(time.time()) if span[1] == FOREVER else span[1]
    first = span[0] if "from" in request.query_params else end - DAY
    start = max(first, paging.after(Instant) or 0)
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        grid = shape.grid(found.settings.timezone)
        enough = start + paging.fetch * grid.shift_s * SECOND + DAY
        windows = grid.stepping_through(start, min(end, enough))[: paging.fetch]
        values = metrics.values(db, found.id, found.zone(zone).id, class_, metric, windows)
    rows = list(zip(windows, values.tolist(), strict=True))
    return paging.page(rows, lambda row: row[0].end, _show)


def _show(row: tuple[Window, float]) -> WindowView:
    window, value = row
    start, end = to_datetime(window.start), to_datetime(window.end)
    return WindowView(start=start, end=end, slot=window.slot, value=value)
