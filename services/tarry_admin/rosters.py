"""A site's roster: the class of each known id."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import Field

from tarry.domain.limits import MAX_ROSTER
from tarry.domain.settings import Label, Settings
from tarry.projection.writer import Writer
from tarry.store import sites as store
from tarry.web.access import Admin, Caller
from tarry.web.parameters import AsRead, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/roster", tags=["sites"])


class Roster(Settings):
    classes: dict[Label, Label] = Field(
        max_length=MAX_ROSTER, description="By track or badge. An event's own `class` comes first."
    )


class RosterView(Roster):
    rebuild: str | None = Field(None, description="The job that this change has started.")


_EXAMPLE = {"classes": {"101": "engineer", "102": "administrator"}}


@router.put("")
def put_roster(
    site: SlugInPath,
    body: Annotated[Roster, AsRead, Body(examples=[_EXAMPLE])],
    caller: Admin,
    sites: Sites,
) -> RosterView:
    """It applies to past visits too, once the job that it starts is done."""
    return RosterView(classes=body.classes, rebuild=_replace(sites, site, body.classes, caller))


@router.get("")
def read_roster(site: SlugInPath, caller: Admin, sites: Sites) -> RosterView:
    return RosterView(classes=dict(sites.current(site).roster))


@router.delete("", status_code=204)
def delete_roster(site: SlugInPath, caller: Admin, sites: Sites) -> None:
    _replace(sites, site, {}, caller)


def _replace(sites: Writer, site: str, classes: dict[str, str], caller: Caller) -> str | None:
    with sites.writing(site) as write:
        if classes == write.site.roster:
            return None
        store.put_roster(write.db, write.site, classes, caller.name)
        return write.reconfigure(rebuild=True)
