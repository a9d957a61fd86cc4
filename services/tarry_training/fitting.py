"""Gathers what one rule learns from, and fits its model."""

from datetime import date

import numpy as np
from sqlalchemy import Connection

from tarry.domain.calibrated.fit import fit
from tarry.domain.calibrated.history import History
from tarry.domain.mean_sigma import MeanSigma
from tarry.domain.rules.key_metrics import BaselineRule, Model
from tarry.domain.sites import Rule, Site
from tarry.domain.times import DAY, FOREVER, Micros, Span, local_days
from tarry.domain.zones import Zone
from tarry.store import alerts, metrics, outages, visits
from tarry.store.models import Fitted


class Fitter:
    def __init__(self, site: Site, now: Micros) -> None:
        self._site, self._now = site, now
        self._last: tuple[object, History] | None = None

    def fit(self, db: Connection, rule: Rule, settings: BaselineRule, days: list[date]) -> Fitted:
        site, zone = self._site, self._site.zones[settings.zone]
        grid = settings.window.grid(site.settings.timezone)
        span = local_days(days[0], days[-1], grid.timezone)
        model: Model
        if settings.method == "mean_sigma":
            chosen = set(days)
            windows = [window for window in grid.stepping_through(*span) if window.day in chosen]
            values = metrics.values(
                db, site.id, zone.id, settings.class_, settings.measured, windows
            )
            model = MeanSigma.fit(grid, windows, values)
        else:
            asked = (zone.id, settings.class_, days)  # A zone's rules come in a row, and share it.
            if self._last is None or self._last[0] != asked:
                self._last = (asked, self._history(db, zone, settings.class_, days, span))
            model = fit(self._last[1], settings.metric, grid, site.budget(rule))
        return Fitted(rule.name, settings.learns_as(grid.timezone), site.basis(rule), days, model)

    def _history(
        self, db: Connection, zone: Zone, class_: str | None, days: list[date], span: Span
    ) -> History:
        # Early slots reach into the day before.
        starts, seconds = visits.lengths(db, zone.id, class_, (span[0] - DAY, span[1]))
        verdicts = alerts.verdicts(db, zone.id, span)
        confirmed = [(row.start, row.end) for row in verdicts if row.verdict]
        return History(
            starts=np.array(starts, np.int64),
            durations=np.array(seconds, np.float64),
            days=days,
            gaps=[*outages.of_zone(db, zone.id, span), *confirmed, (self._now, FOREVER)],
            dismissed=[(row.start, row.end) for row in verdicts if not row.verdict],
            holidays=frozenset(self._site.settings.holidays),
        )
