"""Where a metric's threshold comes from: a fixed limit, μ + ασ, or a calibrated model."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from tarry.domain.calibrated.model import Calibrated
from tarry.domain.episodes import Severity
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.metrics import Metric
from tarry.domain.times import spoken
from tarry.domain.windows import Window

_RARITY_STEPS_DAYS = (100, 1000, 10_000)
_SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high", "critical")


class Verdict(NamedTuple):
    """How bad a value above the threshold is."""

    rarity_days: float | None
    severity: Severity
    usual: str
    """What would have been normal, as the second half of a sentence."""


class Thresholds(Protocol):
    @property
    def family(self) -> str | None: ...

    def at(self, window: Window) -> float | None:
        """None where the rule never fires."""

    def judge(self, window: Window, value: float) -> Verdict: ...


@dataclass(frozen=True)
class Fixed:
    metric: Metric
    limit: float
    severity: Severity
    family = None

    def at(self, window: Window) -> float:
        return self.limit

    def judge(self, window: Window, value: float) -> Verdict:
        return Verdict(None, self.severity, f"the limit is {say(self.metric, self.limit)}")


@dataclass(frozen=True)
class Published:
    metric: Metric
    model: MeanSigma
    alpha: float
    severity: Severity
    family = None

    def at(self, window: Window) -> float | None:
        return self.model.threshold(window.slot, self.alpha)

    def judge(self, window: Window, value: float) -> Verdict:
        threshold = say(self.metric, self.at(window) or 0)
        usual = f"μ + {self.alpha:g}σ for slot {window.slot} is {threshold}"
        return Verdict(None, self.severity, usual)


@dataclass(frozen=True)
class Budgeted:
    model: Calibrated
    holidays: frozenset[date]
    family: str

    def at(self, window: Window) -> float | None:
        return self.model.threshold(window.day, window.slot, window.day in self.holidays)

    def judge(self, window: Window, value: float) -> Verdict:
        when = (window.day, window.slot, window.day in self.holidays)
        rarity = self.model.rarity(*when, value)
        return Verdict(float(f"{rarity:.3g}"), severity_by_rarity(rarity), self.model.usual(*when))


def severity_by_rarity(days: float) -> Severity:
    return _SEVERITIES[bisect_right(_RARITY_STEPS_DAYS, days)]


def say(metric: Metric, value: float) -> str:
    if metric == "visits":
        return f"{round(value, 1):g}"
    return f"{round(100 * value, 1):g}%" if metric == "occupation" else spoken(value)
