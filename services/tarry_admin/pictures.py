"""A site's floor plan, and an image from each camera, to draw zones and tracks on."""

from base64 import b64encode
from typing import Annotated, Any, Self

from fastapi import APIRouter, Body
from pydantic import Base64Bytes, BaseModel, Field, model_validator
from sqlalchemy import Connection, Row

from tarry.domain.errors import Invalid, NotFound
from tarry.domain.settings import Settings
from tarry.domain.sites import Site
from tarry.domain.zones import Coordinate
from tarry.projection.writer import Writer
from tarry.store import pictures
from tarry.store.pictures import PLAN
from tarry.web.access import Admin, Caller, Reader
from tarry.web.paging import Name, Page, Paged
from tarry.web.parameters import Sites, SlugInPath
from tarry_admin import rasters

router = APIRouter(prefix="/sites/{site}", tags=["sites"])


class Extent(Settings):
    """The lowest and highest coordinates that a picture covers.

    The highest y is at the top of a floor plan in metres, and at the bottom of any other picture.
    """

    x: tuple[Coordinate, Coordinate]
    y: tuple[Coordinate, Coordinate]

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if self.x[0] >= self.x[1] or self.y[0] >= self.y[1]:
            raise ValueError("x and y must each be [lowest, highest]")
        return self


class PictureSettings(Settings):
    image: Base64Bytes | None = Field(
        None,
        description="A PNG, JPEG or WebP file in Base64, up to 8 MiB and 25 million pixels. "
        "Leave it out to change only the extent.",
    )
    extent: Extent | None = Field(
        None, description="Default: the image's own pixels. A floor plan in metres needs it."
    )


class PictureView(BaseModel):
    source: str | None = Field(description="Null for the floor plan.")
    version: int
    extent: Extent
    width: int = Field(description="In pixels, as it was uploaded.")
    height: int
    media_type: str


class WholePicture(PictureView):
    image: str = Field(description="In Base64. Its pixels alone, at most 4,096 a side.")


_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)
_PLAN_EXAMPLE = {"image": _PIXEL, "extent": {"x": [0, 40], "y": [-12, 8]}}


@router.get("/pictures")
def list_pictures(
    site: SlugInPath, caller: Reader, sites: Sites, paging: Paged
) -> Page[PictureView]:
    """The floor plan and the cameras' images, without their pixels."""
    with sites.engine.begin() as db:
        rows = pictures.page(db, sites.site(db, site).id, paging.after(Name), paging.fetch)
    return paging.page(rows, lambda row: row.source, _show)


@router.put("/plan")
def put_plan(
    site: SlugInPath,
    body: Annotated[PictureSettings, Body(examples=[_PLAN_EXAMPLE])],
    caller: Admin,
    sites: Sites,
) -> PictureView:
    if body.extent is None and sites.current(site).settings.units == "m":
        raise Invalid("extent: it is needed, to say which metres the plan covers.")
    return _put(sites, site, PLAN, body, caller)


@router.get("/plan")
def read_plan(site: SlugInPath, caller: Reader, sites: Sites) -> WholePicture:
    return _read(sites, site, PLAN)


@router.delete("/plan", status_code=204)
def delete_plan(site: SlugInPath, caller: Admin, sites: Sites) -> None:
    _delete(sites, site, PLAN, caller)


@router.put("/sources/{source}/image")
def put_camera_image(
    site: SlugInPath,
    source: SlugInPath,
    body: Annotated[PictureSettings, Body(examples=[{"image": _PIXEL}])],
    caller: Admin,
    sites: Sites,
) -> PictureView:
    """Like the source's events, it outlasts the source, so that old alerts can be replayed."""
    return _put(sites, site, source, body, caller)


@router.get("/sources/{source}/image")
def read_camera_image(
    site: SlugInPath, source: SlugInPath, caller: Reader, sites: Sites
) -> WholePicture:
    return _read(sites, site, source)


@router.delete("/sources/{source}/image", status_code=204)
def delete_camera_image(site: SlugInPath, source: SlugInPath, caller: Admin, sites: Sites) -> None:
    _delete(sites, site, source, caller)


def _put(
    sites: Writer, site: str, source: str, body: PictureSettings, caller: Caller
) -> PictureView:
    # Before the site's lock is taken, since it can take seconds.
    raster = None if body.image is None else rasters.clean(body.image)
    with sites.writing(site) as write:
        if raster is None:
            old = pictures.get(write.db, write.site.id, source)
            if old is None:
                raise Invalid("image: it is needed, because there is none yet.")
            raster = rasters.Raster(old.image, old.media_type, old.width, old.height)
        if source != PLAN:
            write.source(source, live=False)
        extent = body.extent or Extent(x=(0, raster.width), y=(0, raster.height))
        values = {"extent": extent.model_dump(), **raster._asdict()}
        return _show(pictures.put(write.db, write.site, source, caller.name, **values))


def _read(sites: Writer, site: str, source: str) -> WholePicture:
    with sites.engine.begin() as db:
        row = _find(db, sites.site(db, site), source)
    return WholePicture(image=b64encode(row.image).decode(), **dict(_show(row)))


def _delete(sites: Writer, site: str, source: str, caller: Caller) -> None:
    with sites.writing(site) as write:
        _find(write.db, write.site, source)
        pictures.delete(write.db, write.site, source, caller.name)


def _find(db: Connection, site: Site, source: str) -> Row[Any]:
    row = pictures.get(db, site.id, source)
    if row is None:
        what = "floor plan" if source == PLAN else f"image of source {source}"
        raise NotFound(f"Site {site.name} has no {what}.")
    return row


def _show(row: Row[Any]) -> PictureView:
    return PictureView.model_validate({**row._asdict(), "source": row.source or None})
