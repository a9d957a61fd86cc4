"""Rules."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection
from typing_extensions import TypeAliasType

from tarry.domain.errors import Conflict, Invalid, TooLarge
from tarry.domain.learning import READY_DAYS
from tarry.domain.limits import MAX_RULES
from tarry.domain.rules import RuleSettings
from tarry.domain.rules.key_metrics import BaselineRule
from tarry.domain.rules.movement import MovementRule
from tarry.domain.settings import ByKind, Slug
from tarry.domain.sites import Site
from tarry.store import learning, models, states
from tarry.store import sites as store
from tarry.web.access import Admin, Reader
from tarry.web.paging import Page, Paged
from tarry.web.parameters import AsRead, RuleInPath, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/rules", tags=["rules"])

# Under a name of its own, or FastAPI would choose the kind before any validator around it ran.
AnyRule = TypeAliasType("AnyRule", RuleSettings)


class RuleState(BaseModel):
    status: Literal["active", "learning", "untrained"] = Field(
        description="A rule that is `untrained` waits for a training on request."
    )
    automatic: bool = Field(description="Whether it is one of the four that every zone gets.")
    days: int | None = Field(None, description="Days that it has learned from, or has so far.")
    days_needed: int | None = None
    model: int | None = Field(None, description="The version of its active model.")


class RuleView(BaseModel):
    """With the rule's settings, as they were put."""

    model_config = ConfigDict(extra="allow")

    name: str
    version: int
    kind: str
    state: RuleState


_EXAMPLES = [
    {"kind": "limit", "zone": "printer", "metric": "max_duration", "limit": 15},
    {
        "kind": "baseline",
        "zone": "printer",
        "metric": "visits",
        "window": {"width": 1800, "shift": 300},
        "method": "mean_sigma",
        "alpha": 3,
    },
    {"kind": "movement"},
    {"kind": "forbidden", "zone": "vault", "schedule": [{"from": "19:00", "to": "07:00"}]},
]


@router.put("/{rule}")
def put_rule(
    site: SlugInPath,
    rule: SlugInPath,
    body: Annotated[AnyRule, ByKind, AsRead, Body(examples=_EXAMPLES)],
    caller: Admin,
    sites: Sites,
) -> RuleView:
    """It judges events from now on. A back-test shows what it would have made of the past."""
    with sites.writing(site) as write:
        old = write.site.rules.get(rule)
        if old is None and len(write.site.own_rules) >= MAX_RULES:
            raise TooLarge(f"A site can have {MAX_RULES} rules.")
        for zone in body.zone_names:
            if zone not in write.site.zones:
                field = next(field for field, value in body if value == zone)
                raise Invalid(f"{field}: site {site} has no zone {zone!r}.")
        body.check(write.site.zones)
        if old is None or old.settings != body:
            store.put_rule(write.db, write.site, rule, body, caller.name)
            write.reconfigure()
    return read_rule(site, rule, caller, sites)


@router.get("")
def list_rules(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    paging: Paged,
    zone: Slug | None = None,
    kind: Slug | None = None,
) -> Page[RuleView]:
    """With each zone's automatic rules, whose names are like `printer:long-stay`."""
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        wanted = zone and found.zone(zone).name
        rules = (rule for rule in found.rules.values() if kind in (None, rule.settings.kind))
        names = (rule.name for rule in rules if not wanted or wanted in rule.settings.zone_names)
        return paging.by_name(names, _viewer(db, found))


@router.get("/{rule}")
def read_rule(site: SlugInPath, rule: RuleInPath, caller: Reader, sites: Sites) -> RuleView:
    with sites.engine.begin() as db:
        return _viewer(db, sites.site(db, site))(rule)


@router.delete("/{rule}", status_code=204)
def delete_rule(site: SlugInPath, rule: RuleInPath, caller: Admin, sites: Sites) -> None:
    """Its alerts stay."""
    with sites.writing(site) as write:
        if write.site.rule(rule).automatic:
            raise Conflict('This rule is automatic. Put its zone with "learn": false instead.')
        store.delete_rule(write.db, write.site, rule, caller.name)
        models.forget(write.db, write.site.id, rule)
        write.reconfigure()


def _viewer(db: Connection, site: Site) -> Callable[[str], RuleView]:
    summaries = cache(lambda: models.summaries(db, site.id))
    days_so_far = cache(lambda: learning.nightly(db, site, states.read(db, site.name).now))

    def show(name: str) -> RuleView:
        rule = site.rule(name)
        state = RuleState(status="active", automatic=rule.automatic)
        if site.trained(rule) and (summary := summaries().get(name)):
            state.days, state.model = len(summary.days), summary.version
        elif isinstance(rule.settings, BaselineRule) and rule.settings.method == "mean_sigma":
            state.status = "untrained"
        elif isinstance(rule.settings, BaselineRule | MovementRule):
            state.status, state.days_needed = "learning", READY_DAYS
            state.days = len(days_so_far()[next(iter(rule.settings.zone_names), None)])
        settings = rule.settings.model_dump(mode="json")
        return RuleView(name=name, version=rule.version, state=state, **settings)

    return show
