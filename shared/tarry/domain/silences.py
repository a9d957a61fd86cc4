"""Silences: times for which an operator has asked not to be alerted."""

from typing import NamedTuple

from tarry.domain.episodes import Episode
from tarry.domain.times import Micros


class Silence(NamedTuple):
    start: Micros
    end: Micros
    zone: str | None
    rule: str | None
    track: str | None

    def is_in_force(self, now: Micros) -> bool:
        return self.start <= now < self.end

    def covers_all_of(self, rule: str, now: Micros) -> bool:
        """For an alert that has no zone, track or episode."""
        names_no_more = self.zone is None and self.track is None and self.rule in (None, rule)
        return names_no_more and self.is_in_force(now)

    def covers(self, episode: Episode, zone: str | None, now: Micros) -> bool:
        """An episode that outlasts its silence is raised after all, as soon as it goes on."""
        wholly_within = self.start <= episode.time and episode.end <= self.end
        return (
            (self.is_in_force(now) or wholly_within)
            and self.zone in (None, zone)
            and self.rule in (None, episode.rule)
            and (self.track is None or set(episode.tracks) == {self.track})
        )
