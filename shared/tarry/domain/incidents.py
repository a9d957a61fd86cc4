"""Incidents: one or more episodes that are one thing to a guard, and so one alert."""

from collections.abc import Iterable
from typing import get_args

import msgspec

from tarry.domain.episodes import MAX_TRACKS, Episode, Severity, Versions
from tarry.domain.times import Micros

Incident = list[Episode]
"""In order of time. The first leads: the alert takes its rule, time and value."""


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """What an alert says."""

    time: Micros
    severity: Severity
    message: str
    rule: str
    zone: str | None = None
    source: str | None = None
    track: str | None = None
    tracks: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    value: float | None = None
    threshold: float | None = None
    peak: float | None = None
    rarity_days: float | None = None
    reason: str | None = None
    place: tuple[float, float] | None = None
    count: int = 1
    versions: Versions = Versions()

    def is_news_after(self, earlier: "Finding") -> bool:
        """A peak that creeps up is no news until it changes the severity."""
        fields = ("time", "value", "severity", "rules", "track", "count", "reason")
        return any(getattr(self, field) != getattr(earlier, field) for field in fields)


def group(episodes: Iterable[Episode]) -> list[Incident]:
    """An episode joins the first incident whose lead it overlaps and that lacks its rule.

    So a second loiterer is a second incident, whatever else the first one has tripped.
    """
    incidents: list[Incident] = []
    families: dict[str, list[Incident]] = {}
    for episode in sorted(episodes, key=_precedence):
        kin = families.setdefault(episode.family, []) if episode.family else []
        incident = next((each for each in kin if _belongs(episode, each)), None)
        if incident is None:
            incidents.append(incident := [])
            kin.append(incident)
        incident.append(episode)
    return incidents


def _precedence(episode: Episode) -> tuple[object, ...]:
    return (episode.time, not episode.subject, episode.rule, episode.tracks)


def reach(episode: Episode) -> tuple[Micros, Micros]:
    """All the time that has a part in it, the whole of its first window included."""
    return (min(episode.start, episode.window[0]) if episode.window else episode.start, episode.end)


def _belongs(episode: Episode, incident: Incident) -> bool:
    if any(other.rule == episode.rule for other in incident):
        return False
    (start, end), (lead_start, lead_end) = reach(episode), reach(incident[0])
    return start < lead_end and lead_start < end


def describe(incident: Incident, zone: str | None) -> Finding:
    incident = sorted(incident, key=_precedence)
    lead = incident[0]
    tracks = tuple(dict.fromkeys(track for each in incident for track in each.tracks))
    subject = next((each.tracks[0] for each in incident if each.subject and each.tracks), None)
    rarities = [each.rarity_days for each in incident if each.rarity_days is not None]
    return Finding(
        time=lead.time,
        severity=max((each.severity for each in incident), key=get_args(Severity).index),
        message=" Also: ".join(each.message for each in incident),
        rule=lead.rule,
        zone=zone,
        source=lead.source,
        track=subject or (tracks[0] if len(tracks) == 1 else None),
        tracks=tracks[:MAX_TRACKS],
        rules=tuple(each.rule for each in incident),
        value=lead.value,
        threshold=lead.threshold,
        peak=lead.peak,
        rarity_days=max(rarities, default=None),
        reason=lead.reason,
        place=lead.place,
        count=lead.count,
        versions=lead.versions,
    )
