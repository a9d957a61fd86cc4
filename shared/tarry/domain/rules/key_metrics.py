"""The rules of Le et al.: a key metric against a fixed limit or a learned baseline."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tarry.domain.calibrated.defaults import Pattern
from tarry.domain.calibrated.model import Calibrated
from tarry.domain.errors import Invalid
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.metrics import Metric, WindowSettings
from tarry.domain.rules.detector import Context, Detector, ZoneRule
from tarry.domain.rules.long_stays import LongStays
from tarry.domain.rules.thresholds import Budgeted, Fixed, Published, Thresholds
from tarry.domain.rules.windowed import MeanDuration, Occupation, Visits
from tarry.domain.windows import Grid
from tarry.domain.zones import Zone

Model = MeanSigma | Calibrated

PAPERS_ALPHA = 3.0

_DETECTORS: dict[Metric, Callable[[ZoneRule, Context, Grid, Thresholds], Detector]] = {
    "max_duration": LongStays,
    "mean_duration": MeanDuration,
    "occupation": Occupation,
    "visits": Visits,
}


class LimitRule(ZoneRule):
    """A metric passes a fixed limit."""

    kind: Literal["limit"]
    metric: Metric
    window: WindowSettings = WindowSettings()
    limit: float = Field(ge=0, le=1e9, description="A count, a share from 0 to 1, or seconds.")

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.metric == "occupation" and self.limit >= 1:
            raise ValueError("limit must be under 1: occupation is a share, from 0 to 1")
        return self

    def check(self, zones: Mapping[str, Zone]) -> None:
        _check_length(self.metric, zones[self.zone])

    def detector(self, context: Context) -> Detector:
        thresholds = Fixed(self.metric, self.limit, self.severity)
        return _DETECTORS[self.metric](
            self, context, self.window.grid(context.timezone), thresholds
        )


class BaselineRule(ZoneRule):
    """A metric passes what training has found usual for the time of day."""

    kind: Literal["baseline"]
    metric: Pattern = Field(description="`presence` is any visit at a time when nobody comes.")
    window: WindowSettings = WindowSettings()
    method: Literal["calibrated", "mean_sigma"] = Field(
        "calibrated", description="Default: `mean_sigma` if `alpha` is given."
    )
    alpha: float | None = Field(None, ge=0, le=1000, description="For `mean_sigma`. Default: 3.")

    @model_validator(mode="before")
    @classmethod
    def _alpha_goes_with_mean_sigma(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("method") == "mean_sigma" and given.get("alpha") is None:
            return {**given, "alpha": PAPERS_ALPHA}
        return given if given.get("alpha") is None else {"method": "mean_sigma", **given}

    @model_validator(mode="after")
    def _suits_its_method(self) -> Self:
        if self.method == "calibrated" and self.alpha is not None:
            raise ValueError("alpha is for the method mean_sigma; this one keeps to a budget")
        if self.method == "mean_sigma" and self.metric == "presence":
            raise ValueError("presence is for the method calibrated")
        return self

    @property
    def measured(self) -> Metric:
        return "visits" if self.metric == "presence" else self.metric

    def learns_as(self, timezone: str) -> str:
        """Equal for two rules exactly when a model of one suits the other."""
        grid = self.window.grid(timezone)
        return repr((self.method, self.zone, self.class_, self.metric, *grid))

    def check(self, zones: Mapping[str, Zone]) -> None:
        _check_length(self.measured, zones[self.zone])

    def detector(self, context: Context) -> Detector | None:
        thresholds: Thresholds
        if isinstance(context.model, MeanSigma):
            thresholds = Published(self.measured, context.model, self.alpha or 0, self.severity)
        elif isinstance(context.model, Calibrated):
            thresholds = Budgeted(context.model, context.holidays, family="learned")
        else:
            return None
        grid = self.window.grid(context.timezone)
        return _DETECTORS[self.measured](self, context, grid, thresholds)


def _check_length(metric: Metric, zone: Zone) -> None:
    if zone.settings.line and metric != "visits":
        raise Invalid(f"metric: {zone.name} is a line, and its crossings have no length")
