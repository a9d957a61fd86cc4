"""`max_duration`: a visit lasts longer than the threshold of a window that it starts in."""

from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Context, Evidence, ZoneRule, behind
from tarry.domain.rules.per_visit import PerVisit, subject, who
from tarry.domain.rules.thresholds import Thresholds
from tarry.domain.times import MINUTE, SECOND, Micros, from_seconds, spoken
from tarry.domain.visits import Visit
from tarry.domain.windows import Grid, Window

_Limit = tuple[Micros, float, Window]


class LongStays(PerVisit):
    def __init__(
        self, rule: ZoneRule, context: Context, grid: Grid, thresholds: Thresholds
    ) -> None:
        super().__init__(rule, context)
        self._grid, self._thresholds = grid, thresholds
        self._limits: dict[int, _Limit | None] = {}

    def _limit(self, start: Micros) -> _Limit | None:
        """The lowest threshold among the windows that hold `start`."""
        minute = start // MINUTE
        if minute not in self._limits:
            if len(self._limits) > 100:
                self._limits.clear()
            limits = [
                (from_seconds(threshold), threshold, window)
                for window in self._grid.touching(start, start)
                if (threshold := self._thresholds.at(window)) is not None
            ]
            self._limits[minute] = min(limits, default=None)
        return self._limits[minute]

    def breaks(self, visit: Visit) -> bool:
        limit = self._limits.get(visit.start // MINUTE) or self._limit(visit.start)
        return limit is not None and visit.until - visit.start > limit[0]

    def deadline(self, visit: Visit) -> Micros | None:
        limit = self._limit(visit.start) if self.concerns(visit) else None
        return limit and visit.start + limit[0]

    def episode(self, visit: Visit, evidence: Evidence, earlier: Episode | None) -> Episode:
        limit = self._limit(visit.start)
        assert limit is not None
        allowed, threshold, window = limit
        if visit.kind == "stay":
            # No event marks the moment, and the stay is above the threshold just after it.
            time, value = visit.start + allowed, (allowed + 1) / SECOND
        else:
            if earlier and earlier.versions == self.versions and earlier.time < earlier.end:
                time = earlier.time
            else:
                time = evidence.first_inside(visit, visit.start + allowed)
            value = (time - visit.start) / SECOND
        verdict = self._thresholds.judge(window, visit.seconds)
        stay = f"{who(visit.legs[0].track)} at {self.zone.name} for {spoken(visit.seconds)}"
        return Episode(
            **self.stamp,
            **behind([visit], evidence),
            subject=subject(visit),
            start=visit.start,
            end=visit.until,
            time=time,
            value=value,
            threshold=threshold,
            peak=visit.seconds,
            rarity_days=verdict.rarity_days,
            severity=verdict.severity,
            message=f"{stay}; {verdict.usual}.",
            family=self._thresholds.family,
        )

    def still_holds(self, episode: Episode, evidence: Evidence) -> bool:
        span = (episode.start, episode.end)
        return episode.versions != self.versions and any(
            visit.seconds > episode.threshold and episode.subject[0] in subject(visit)
            for visit in self.timeline(span, evidence).overlapping(*span)
        )
