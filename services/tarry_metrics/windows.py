"""Window metrics."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from tarry.domain.errors import Invalid
from tarry.domain.metrics import Metric, WindowSettings
from tarry.domain.times import DAY, FOREVER, SECOND, Micros, from_seconds, to_datetime
from tarry.domain.windows import Window
from tarry.store import metrics
from tarry.web import exports
from tarry.web.access import Reader
from tarry.web.exports import AS_CSV, ListFormat
from tarry.web.paging import Instant, Page, Paged
from tarry.web.parameters import Between, Class, Sites, SlugInPath

MAX_EXPORTED = 10_000_000
"""Windows exist where no data does, so a slip in a year could ask for billions."""

_COLUMNS = {
    "start": exports.TIME,
    "end": exports.TIME,
    "slot": exports.COUNT,
    "value": exports.NUMBER,
}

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


@router.get("/sites/{site}/zones/{zone}/metrics", response_model=Page[WindowView], responses=AS_CSV)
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
    format: ListFormat = "json",
) -> Page[WindowView] | Response:
    """Every window whose last `shift` overlaps the time asked for, by default the last 24 hours.

    So a local day, from midnight to midnight, gives its own slots.
    """
    end = from_seconds(time.time()) if span[1] == FOREVER else span[1]
    first = span[0] if "from" in request.query_params else end - DAY
    found = sites.current(site)
    zone_id, grid = found.zone(zone).id, shape.grid(found.settings.timezone)
    shift = grid.shift_s * SECOND

    def read(start: Micros, limit: int) -> list[tuple[Window, float]]:
        windows = grid.stepping_through(start, min(end, start + limit * shift + DAY))[:limit]
        with sites.engine.begin() as db:
            values = metrics.values(db, found.id, zone_id, class_, metric, windows)
        return list(zip(windows, values.tolist(), strict=True))

    def batches(start: Micros) -> Iterator[exports.Rows]:
        while start < end and (rows := read(start, exports.BATCH)):
            yield [(window.start, window.end, window.slot, value) for window, value in rows]
            start = rows[-1][0].end

    if format == "csv":
        if end - first > MAX_EXPORTED * shift:
            raise Invalid(f"from, to: that is more than {MAX_EXPORTED:,} windows. Ask for fewer.")
        return exports.csv_file(f"{site}-{zone}-{metric}", _COLUMNS, batches(first))
    rows = read(max(first, paging.after(Instant) or 0), paging.fetch)
    return paging.page(rows, lambda row: row[0].end, _show)


def _show(row: tuple[Window, float]) -> WindowView:
    window, value = row
    start, end = to_datetime(window.start), to_datetime(window.end)
    return WindowView(start=start, end=end, slot=window.slot, value=value)
