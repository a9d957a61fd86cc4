"""The two methods, each trained and run by the product's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

import numpy as np
import polars as pl

from tarry.domain.calibrated.defaults import DEFAULT_BUDGET, DEFAULT_RULES, Pattern
from tarry.domain.calibrated.fit import fit
from tarry.domain.calibrated.history import History
from tarry.domain.episodes import Versions
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.metrics import Metric, Minutes, WindowSettings, visit_values
from tarry.domain.rules.detector import Context, Detector
from tarry.domain.rules.key_metrics import BaselineRule, Model
from tarry.domain.times import MINUTE, local_days
from tarry.domain.visits import Visit
from tarry.domain.windows import Grid
from tarry.domain.zones import Zone, ZoneSettings

_ZONE = Zone(0, "zone", 1, ZoneSettings.model_validate({}))


class Method(Protocol):
    @property
    def name(self) -> str: ...

    def train(self, visits: Sequence[Visit], days: list[date], timezone: str) -> list[Detector]:
        """`visits` are those that start on `days`, in order of time."""


@dataclass(frozen=True)
class Default:
    budget: float = DEFAULT_BUDGET

    @property
    def name(self) -> str:
        return "default" if self.budget == DEFAULT_BUDGET else f"budget {self.budget:g}"

    def train(self, visits: Sequence[Visit], days: list[date], timezone: str) -> list[Detector]:
        history = History(
            np.array([visit.start for visit in visits], np.int64),
            np.array([visit.seconds if visit.timed else np.nan for visit in visits]),
            days,
        )
        detectors = []
        for name, rule in DEFAULT_RULES.items():
            grid = Grid(timezone, rule.width_s, rule.shift_s)
            model = fit(history, rule.pattern, grid, self.budget * rule.share)
            detectors.append(_detector(name, rule.pattern, grid, model, alpha=None))
        return detectors


@dataclass(frozen=True)
class Paper:
    alpha: float = 3
    rules: tuple[tuple[Metric, int, int], ...] = (
        ("max_duration", 3600, 3600),
        ("visits", 1800, 300),
    )
    """Metric, width and shift."""

    @property
    def name(self) -> str:
        return f"μ + {self.alpha:g}σ"

    def train(self, visits: Sequence[Visit], days: list[date], timezone: str) -> list[Detector]:
        minutes = _minutes(visits)
        detectors = []
        for metric, width_s, shift_s in self.rules:
            grid = Grid(timezone, width_s, shift_s)
            windows = [w for d in days for w in grid.stepping_through(*local_days(d, d, timezone))]
            model = MeanSigma.fit(grid, windows, visit_values(metric, minutes, windows))
            detectors.append(_detector(metric, metric, grid, model, self.alpha))
        return detectors


def _detector(
    name: str, pattern: Pattern, grid: Grid, model: Model, alpha: float | None
) -> Detector:
    window = WindowSettings(width=grid.width_s, shift=grid.shift_s)
    rule = BaselineRule.model_validate(
        {"kind": "baseline", "zone": "zone", "metric": pattern, "window": window, "alpha": alpha}
    )
    context = Context(name, _ZONE, Versions(), {"zone": _ZONE}, grid.timezone, model=model)
    detector = rule.detector(context)
    assert detector is not None
    return detector


def _minutes(visits: Sequence[Visit]) -> Minutes:
    rows = [(v.start // MINUTE * MINUTE, v.until - v.start if v.timed else None) for v in visits]
    length = pl.col("length")
    tallies = (
        pl.DataFrame(rows, schema={"minute": pl.Int64, "length": pl.Int64}, orient="row")
        .group_by("minute", maintain_order=True)
        .agg(visits=pl.len(), timed=length.count(), total=length.sum(), longest=length.max())
        .fill_null(0)
        .cast(pl.Int64)
    )
    return Minutes(*(column.to_numpy() for column in tallies))
