"""What a learned rule has learned: its thresholds, and the versions of its model."""

from datetime import date, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Row

from tarry.domain.calibrated.model import Calibrated
from tarry.domain.errors import Conflict
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.rules.key_metrics import BaselineRule
from tarry.domain.sites import Site
from tarry.domain.times import to_datetime
from tarry.store import models
from tarry.web.access import Admin, Reader
from tarry.web.paging import Number, Page, Paged
from tarry.web.parameters import RuleInPath, Sites, SlugInPath

router = APIRouter(prefix="/sites/{site}/rules/{rule}", tags=["rules"])


class ThresholdView(BaseModel):
    days: str = Field(description="The kind of day that it is for.")
    slot: int
    mean: float | None
    std: float | None
    threshold: float | None = Field(description="Null where the rule never fires.")


class ModelView(BaseModel):
    version: int
    active: bool
    pinned: bool = Field(description="Rolled back to, or its clusters named. Nights skip it.")
    from_: date = Field(alias="from")
    to: date
    days: int
    created_at: datetime


@router.get("/thresholds")
def list_thresholds(
    site: SlugInPath, rule: RuleInPath, caller: Reader, sites: Sites, paging: Paged
) -> Page[ThresholdView]:
    """Of the active model. The list is empty until the rule has been trained."""
    found = sites.current(site)
    settings, trained = _baseline(found, rule), found.trained(found.rule(rule))
    rows: list[tuple[Any, ...]] = []
    if trained and isinstance(trained.model, Calibrated):
        rows += trained.model.table()
    elif trained and isinstance(trained.model, MeanSigma):
        model, alpha = trained.model, settings.alpha or 0
        for slot, (mean, std) in enumerate(zip(model.means, model.stds, strict=True), 1):
            rows.append(("all days", slot, mean, std, model.threshold(slot, alpha)))
    seen = max(paging.after(Number) or 0, 0)
    return paging.page(
        list(enumerate(rows, 1))[seen:],
        lambda row: row[0],
        lambda row: ThresholdView(**dict(zip(ThresholdView.model_fields, row[1], strict=True))),
    )


@router.get("/models")
def list_models(
    site: SlugInPath, rule: RuleInPath, caller: Reader, sites: Sites, paging: Paged
) -> Page[ModelView]:
    """The newest 60 versions are kept."""
    with sites.engine.begin() as db:
        found = sites.site(db, site)
        versions = models.versions(db, found.id, found.rule(rule).name)
    after = paging.after(Number) or 0
    return paging.page([row for row in versions if row.version > after], lambda r: r.version, _show)


@router.post("/models/{version}/activate")
def activate_model(
    site: SlugInPath, rule: RuleInPath, version: int, caller: Admin, sites: Sites
) -> ModelView:
    """Roll back to a version. It stays active until a training is requested or it is refitted."""
    with sites.writing(site) as write:
        learns_as = write.site.learns_as(write.site.rule(rule))
        models.pin(write.db, write.site, write.site.rule(rule), version, learns_as, caller.name)
        write.reconfigure(refit=False)
        return _show(models.summaries(write.db, write.site.id)[rule])


def _baseline(site: Site, rule: str) -> BaselineRule:
    settings = site.rule(rule).settings
    if settings.kind == "movement":
        raise Conflict(f"Rule {rule} has no slots. Its windows come with their threshold.")
    if not isinstance(settings, BaselineRule):
        raise Conflict(f"Rule {rule} is of the kind {settings.kind}, which learns nothing.")
    return settings


def _show(row: Row[Any]) -> ModelView:
    days = {"from": row.days[0], "to": row.days[-1], "days": len(row.days)}
    created = {"created_at": to_datetime(row.created_at)}
    return ModelView.model_validate({**row._asdict(), **days, **created})
