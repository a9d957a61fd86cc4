"""Runs rules over one zone's recorded visits, with no store behind them."""

from collections.abc import Iterable
from datetime import date

from eval.methods import Method
from tarry.domain.episodes import Episode
from tarry.domain.rules.detector import Detector
from tarry.domain.sources import Source, SourceSettings
from tarry.domain.stays import ZoneEvent
from tarry.domain.timeline import Timeline
from tarry.domain.times import FOREVER, HOUR, Micros, Span, local_days
from tarry.domain.visits import Visit
from tarry.domain.zones import Zone

_SOURCE = Source(0, "recording", SourceSettings.model_validate({}), clock=FOREVER)
_CONTEXT = 3 * HOUR
"""More than any rule looks around an attack."""


class Replay:
    def __init__(self, visits: Iterable[Visit], timezone: str = "UTC") -> None:
        self._timeline, self._timezone = Timeline(visits), timezone

    def train(self, method: Method, days: list[date]) -> list[Detector]:
        visits = self._timeline.starting(*local_days(days[0], days[-1], self._timezone))
        return method.train(visits, days, self._timezone)

    def raised_on(self, detectors: list[Detector], days: list[date]) -> list[Episode]:
        span = local_days(days[0], days[-1], self._timezone)
        return [episode for detector in detectors for episode in self._raised(detector, span)]

    def catches(self, detectors: list[Detector], attack: list[Visit]) -> bool:
        """Whether, while it lasts, the attack raises something that would not have been raised."""
        span = (attack[0].start, attack[-1].until + 1)
        around = self._timeline.overlapping(span[0] - _CONTEXT, span[1] + _CONTEXT)
        attacked = Replay([*around, *attack])

        def moments(replay: Replay, detector: Detector) -> set[Micros]:
            return {episode.time for episode in replay._raised(detector, span)}

        return any(
            (found := moments(attacked, detector)) and found - moments(self, detector)
            for detector in detectors
        )

    def _raised(self, detector: Detector, span: Span) -> list[Episode]:
        return [e for e in detector.scan(span, self) if span[0] <= e.time < span[1]]

    # What follows is the evidence that rules ask for.

    def timeline(self, zone: Zone, span: Span) -> Timeline:
        return self._timeline

    def source(self, source_id: int) -> Source:
        return _SOURCE

    def first_inside(self, visit: Visit, after: Micros) -> Micros:
        """Samples are not kept, so an alert on a tracked stay is dated up to one sample early."""
        return after + 1

    def events(self, zone: Zone, span: Span) -> list[ZoneEvent]:
        return []

    def episodes(self, zone: Zone, rule: str, span: Span) -> list[Episode]:
        return []

    def first_visit(self, zone: Zone, track_id: int) -> Visit | None:
        return None
