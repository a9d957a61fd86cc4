"""Zones."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import Field

from tarry.domain.errors import Conflict, Invalid, TooLarge
from tarry.domain.limits import MAX_ZONES
from tarry.domain.sites import Site
from tarry.domain.zones import Zone, ZoneSettings
from tarry.projection import retention
from tarry.projection.writer import Write
from tarry.store import models, readers
from tarry.store import sites as store
from tarry.web.access import Admin, Reader
from tarry.web.paging import Page, Paged
from tarry.web.parameters import AsRead, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/zones", tags=["zones"])


class ZoneView(ZoneSettings):
    name: str
    version: int
    rebuild: str | None = Field(None, description="The job that this change has started.")


_EXAMPLES = [
    {"polygon": [[0, 0], [10, 0], [10, 10], [0, 10]], "height": [0, 3]},
    {"circle": {"center": [4.5, -5], "radius": 0.5}},
    {"line": {"start": [0, 0], "end": [0, 2], "direction": "left_to_right"}},
    {},
]


@router.put("/{zone}")
def put_zone(
    site: SlugInPath,
    zone: SlugInPath,
    body: Annotated[ZoneSettings, AsRead, Body(examples=_EXAMPLES)],
    caller: Admin,
    sites: Sites,
) -> ZoneView:
    """If the site has events, a job derives the zone's past visits from them."""
    with sites.writing(site) as write:
        old = write.site.zones.get(zone)
        if old and old.settings == body:
            return _show(old)
        _check(write, Zone(0, zone, 0, body))
        version = store.put_zone(write.db, write.site, zone, body, caller.name)
        reshaped = not old or old.settings.of_visits != body.of_visits
        if old and bool(old.settings.line) != bool(body.line):
            retention.clear(write, old)
        elif old and reshaped:
            retention.trim(write, old)
        rebuild = write.reconfigure(rebuild=reshaped)
    return ZoneView(name=zone, version=version, rebuild=rebuild, **dict(body))


@router.get("")
def list_zones(site: SlugInPath, caller: Reader, sites: Sites, paging: Paged) -> Page[ZoneView]:
    zones = sites.current(site).zones
    return paging.by_name(zones, lambda name: _show(zones[name]))


@router.get("/{zone}")
def read_zone(site: SlugInPath, zone: SlugInPath, caller: Reader, sites: Sites) -> ZoneView:
    return _show(sites.current(site).zone(zone))


@router.delete("/{zone}", status_code=204)
def delete_zone(site: SlugInPath, zone: SlugInPath, caller: Admin, sites: Sites) -> None:
    """Its visits, rules and readers go with it. Its alerts stay, and so do the log's events."""
    with sites.writing(site) as write:
        store.delete_zone(write.db, write.site, write.site.zone(zone), caller.name)
        for rule in write.site.rules.values():
            if zone in rule.settings.zone_names:
                models.forget(write.db, write.site.id, rule.name)
                if not rule.automatic:
                    store.delete_rule(write.db, write.site, rule.name, caller.name)
        for reader in write.site.readers.values():
            if reader.settings.zone == zone:
                readers.remove(write.db, write.site, reader.name, caller.name)
        # Entries to it no longer end stays in the rest of its group.
        write.reconfigure(rebuild=bool(write.site.zones[zone].settings.group))


def _check(write: Write, zone: Zone) -> None:
    site: Site = replace(write.site, zones={**write.site.zones, zone.name: zone})
    if len(site.zones) > MAX_ZONES:
        raise TooLarge(f"A site can have {MAX_ZONES} zones.")
    try:
        site.check_cameras(write.cameras)
    except Conflict as conflict:
        raise Invalid(str(conflict)) from None
    for rule in site.own_rules:
        try:
            rule.settings.check(site.zones)
        except Invalid as invalid:
            raise Conflict(f"Rule {rule.name} would no longer work. {invalid}") from None


def _show(zone: Zone) -> ZoneView:
    return ZoneView.model_construct(name=zone.name, version=zone.version, **dict(zone.settings))
