"""What a site's rules would have raised over some past time."""

from tarry.domain.incidents import Finding, describe, group
from tarry.domain.rules.detector import Evidence
from tarry.domain.sites import Site
from tarry.domain.times import DAY, Span
from tarry.domain.zones import Zone


def backtest(site: Site, zone: Zone, span: Span, evidence: Evidence) -> list[Finding]:
    """The zone's alerts dated in [start, end), in order of time."""
    start, end = span
    # An incident can straddle either end of the span, and is dated by its first episode.
    around = (start - DAY, end + DAY)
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
