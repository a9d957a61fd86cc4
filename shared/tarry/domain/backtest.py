"""What a site's rules would have raised over some past time."""

from collections.abc import Iterable

from tarry.domain.episodes import Episode
from tarry.domain.incidents import Finding, describe, group
from tarry.domain.rules.detector import Evidence
from tarry.domain.rules.movement import join
from tarry.domain.sites import Site
from tarry.domain.times import DAY, HOUR, Span
from tarry.domain.zones import Zone

_STRADDLE = DAY
"""An incident can begin before a span or end after it, and is dated by its first episode."""
_MOVEMENT_STRADDLE = 3 * HOUR
"""Less, as it is positions that must be read. It is still more than the longest window."""


def evidence_span(site: Site, zone: Zone, span: Span) -> Span:
    """The time that a back-test of the span is likely to ask about."""
    margin = _STRADDLE + site.looks_back[zone.id]
    return (span[0] - margin, span[1] + margin)


def backtest(site: Site, zone: Zone, span: Span, evidence: Evidence) -> list[Finding]:
    """The zone's alerts dated in [start, end), in order of time."""
    start, end = span
    around = (start - _STRADDLE, end + _STRADDLE)
    episodes = [
        episode
        for detector in site.watchers[zone.id]
        if detector.zone is zone
        for episode in detector.scan(around, evidence)
    ]
    return _dated_in(span, episodes, zone.name)


def around_movement(span: Span) -> Span:
    """The time to scan for a back-test of a movement rule."""
    return (max(span[0] - _MOVEMENT_STRADDLE, 0), span[1] + _MOVEMENT_STRADDLE)


def backtest_movement(scanned: Iterable[Episode], span: Span) -> list[Finding]:
    """From the scans of one scene, each of which cuts off episodes at its ends."""
    return _dated_in(span, join(scanned), None)


def _dated_in(span: Span, episodes: Iterable[Episode], zone: str | None) -> list[Finding]:
    return [describe(each, zone) for each in group(episodes) if span[0] <= each[0].time < span[1]]
