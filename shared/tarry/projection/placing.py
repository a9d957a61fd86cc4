"""Brings a source's coordinates into its site's."""

import numpy as np
import polars as pl

from tarry.domain.errors import Conflict
from tarry.domain.rejections import Rejection
from tarry.domain.samples import Floats
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.projection.receipts import Delivery, Receipt

_BEYOND_HORIZON = "y: the point is at or beyond the horizon of the source's calibration"


def place(site: Site, source: Source, delivery: Delivery, receipt: Receipt) -> pl.DataFrame:
    """The delivery's rows in the site's units. Refuses coordinates that cannot be put in them."""
    rows, camera, in_metres = delivery.rows, delivery.camera, site.settings.units == "m"
    calibration = source.settings.calibration if in_metres else None
    if camera is None and calibration is None:
        return rows
    if camera and camera.units == "metres":
        if not in_metres:
            raise Conflict(f"Site {site.name} is in pixels, but this format is in metres.")
        return rows.drop("in_fractions")
    if in_metres and calibration is None:
        raise Conflict(
            f"calibration: source {source.name} needs one, because it posts places in an image "
            f"and site {site.name} is in metres."
        )

    if camera:
        size = source.settings.frame_size
        if size is None and camera.units == "pixels":
            rows = rows.filter(~rows.get_column("in_fractions"))
        is_fraction = rows.get_column("in_fractions").to_numpy()
        rows = rows.drop("in_fractions")
        x, y = _coordinates(rows)
        if size:
            to_fractions = calibration is not None and calibration.in_fractions
            power = int(not to_fractions) - (~is_fraction).astype(np.int64)
            x, y = x * float(size[0]) ** power, y * float(size[1]) ** power
        elif calibration and calibration.in_fractions != (camera.units == "fractions"):
            raise Conflict(
                f"frame_size: source {source.name} needs one, because it posts {camera.units} "
                "of its frame and its calibration is not in those."
            )
    else:
        x, y = _coordinates(rows)

    if calibration is None:
        return _moved(rows, x, y)
    x, y, seen = calibration.homography.apply(x, y)
    rows = _moved(rows, x, y)
    if seen.all():
        return rows
    beyond = rows.get_column("row").to_numpy()[~seen].tolist()
    receipt.rejected += [Rejection(row, _BEYOND_HORIZON) for row in beyond]
    return rows.filter(seen)


def _coordinates(rows: pl.DataFrame) -> tuple[Floats, Floats]:
    return rows.get_column("x").to_numpy(), rows.get_column("y").to_numpy()


def _moved(rows: pl.DataFrame, x: Floats, y: Floats) -> pl.DataFrame:
    return pl.DataFrame(rows.to_dict() | {"x": pl.Series(x), "y": pl.Series(y)})
