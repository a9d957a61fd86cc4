"""One day of a rule's metric against its mean and threshold, as in Figures 5 to 8 of Le et al."""

from collections.abc import Sequence
from datetime import date, datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tarry.domain.calibrated.model import HOLIDAY, Calibrated
from tarry.domain.errors import Conflict
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.metrics import Metric
from tarry.domain.rules.key_metrics import BaselineRule, LimitRule
from tarry.domain.sites import Rule, Site
from tarry.domain.times import SECOND, local_days, to_datetime
from tarry.domain.windows import Window
from tarry.store import metrics
from tarry.web.access import Reader
from tarry.web.parameters import RuleInPath, Sites, SlugInPath
from tarry_metrics.viewing import OnDay, Viewing

router = APIRouter(tags=["metrics"])

_Levels = list[tuple[float | None, float | None]]
"""Each window's mean and threshold."""


class CurvePoint(BaseModel):
    start: datetime
    end: datetime
    slot: int
    value: float | None = Field(description="Null for a window that is still to come.")
    mean: float | None
    threshold: float | None = Field(description="Null where the rule never fires.")


class CurveView(BaseModel):
    day: date
    metric: Metric
    days: str | None = Field(description="The kind of day that the model takes this one for.")
    points: list[CurvePoint]


@router.get("/sites/{site}/rules/{rule}/curve")
def read_curve(
    site: SlugInPath, rule: RuleInPath, caller: Reader, sites: Sites, day: OnDay = None
) -> CurveView:
    """Each window of one day for a `baseline` or `limit` rule, by the active model."""
    with sites.engine.begin() as db:
        viewing = Viewing.of(db, sites, site)
        found, day = viewing.site, day or viewing.newest_day
        settings = found.rule(rule).settings
        if not isinstance(settings, BaselineRule | LimitRule):
            raise Conflict(f"Rule {rule} is of the kind {settings.kind}, which has no curve.")
        metric = settings.measured if isinstance(settings, BaselineRule) else settings.metric
        grid = settings.window.grid(found.settings.timezone)
        windows = grid.stepping_through(*local_days(day, day, grid.timezone))
        zone = found.zone(settings.zone)
        values = metrics.values(db, found.id, zone.id, settings.class_, metric, windows).tolist()
    days, levels = _levels(found, found.rule(rule), day, windows)
    begun_by = max(viewing.now, viewing.newest) + grid.shift_s * SECOND
    points = [
        CurvePoint(
            start=to_datetime(window.start),
            end=to_datetime(window.end),
            slot=window.slot,
            value=value if window.end <= begun_by else None,
            mean=mean,
            threshold=threshold,
        )
        for window, value, (mean, threshold) in zip(windows, values, levels, strict=True)
    ]
    return CurveView(day=day, metric=metric, days=days, points=points)


def _levels(
    site: Site, rule: Rule, day: date, windows: Sequence[Window]
) -> tuple[str | None, _Levels]:
    slots, trained = [window.slot for window in windows], site.trained(rule)
    match rule.settings, trained and trained.model:
        case LimitRule(limit=limit), _:
            return None, [(None, limit) for _ in slots]
        case BaselineRule(alpha=alpha), MeanSigma() as paper:
            return "all days", [(paper.means[n - 1], paper.threshold(n, alpha or 0)) for n in slots]
        case _, Calibrated() as model:
            holiday = day in site.settings.holidays
            usual = model.profiles[model.profile_of[HOLIDAY if holiday else day.weekday()]]
            return usual.kind, [
                (usual.mean[n - 1], model.threshold(day, n, holiday)) for n in slots
            ]
    return None, [(None, None) for _ in slots]
