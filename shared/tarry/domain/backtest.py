"""What a site's rules would have raised over some past time."""

from tarry.domain.incidents import Finding, describe, group
from tarry.domain.rules.detector import Evidence
from tarry.domain.sites import Site
from tarry.domain.times import DAY, Span
from tarry.domain.zones import Zone

_STRADDLE = DAY
"""An incident can begin before a span or end after it, and is dated by its first episode."""


def evidence_span(site: Site, zone: Zone, span: Span) -> Span:
    """The time that a back-test of the span is likely to ask about."""
    margin = _STRADDLE + max((detector.memory for detector in site.watchers[zone.id]), default=0)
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
    return [
        describe(incident, zone.name)
        for incident in group(episodes)
        if start <= incident[0].time < end
    ]
