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

    def covers(self, episode: Episode, zone: str, now: Micros) -> bool:
        """An episode that outlasts its silence is raised after all, as soon as it goes on."""
        in_force = self.start <= now < self.end
        wholly_within = self.start <= episode.time and episode.end <= self.end
        return (
            (in_force or wholly_within)
            and self.zone in (None, zone)
            and self.rule in (None, episode.rule)
            and (self.track is None or set(episode.tracks) == {self.track})
        )
