"""Card readers. An id is the vendor's own text, so it may hold spaces and slashes."""

from typing import Annotated

from fastapi import APIRouter, Body, Path

from tarry.domain.errors import Invalid, TooLarge
from tarry.domain.limits import MAX_READERS
from tarry.domain.readers import CardReader, ReaderSettings
from tarry.domain.settings import Label
from tarry.store import readers
from tarry.store import sites as store
from tarry.web.access import Admin, Reader
from tarry.web.paging import Page, Paged
from tarry.web.parameters import AsRead, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/readers", tags=["zones"])

IdInPath = Annotated[Label, Path(description="As the access control system spells it.")]


class ReaderView(ReaderSettings):
    name: str
    version: int


@router.put("/{reader:path}")
def put_reader(
    site: SlugInPath,
    reader: IdInPath,
    body: Annotated[
        ReaderSettings, AsRead, Body(examples=[{"zone": "server-room", "direction": "in"}])
    ],
    caller: Admin,
    sites: Sites,
) -> ReaderView:
    """It applies to the events that arrive from now on, whatever their times."""
    with sites.writing(site) as write:
        old = write.site.readers.get(reader)
        if old and old.settings == body:
            return _show(old)
        if body.zone not in write.site.zones:
            raise Invalid(f"zone: site {site} has no zone {body.zone!r}.")
        if not old and len(write.site.readers) >= MAX_READERS:
            raise TooLarge(f"A site can have {MAX_READERS} readers.")
        version = store.put_reader(write.db, write.site, reader, body, caller.name)
        write.reconfigure(refit=False)
    return _show(CardReader(reader, version, body))


@router.get("")
def list_readers(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[ReaderView]:
    found = sites.current(site).readers
    return paging.by_name(found, lambda name: _show(found[name]))


@router.get("/{reader:path}")
def read_reader(site: SlugInPath, reader: IdInPath, caller: Reader, sites: Sites) -> ReaderView:
    return _show(sites.current(site).reader(reader))


@router.delete("/{reader:path}", status_code=204)
def delete_reader(site: SlugInPath, reader: IdInPath, caller: Admin, sites: Sites) -> None:
    """The events that it reported stay in their zone."""
    with sites.writing(site) as write:
        readers.remove(write.db, write.site, write.site.reader(reader).name, caller.name)
        write.reconfigure(refit=False)


def _show(reader: CardReader) -> ReaderView:
    return ReaderView(name=reader.name, version=reader.version, **dict(reader.settings))
