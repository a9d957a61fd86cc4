"""Sources and their clocks."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from tarry.domain.settings import Settings
from tarry.domain.times import MINUTE, Micros, from_seconds

MAX_AHEAD = 5 * MINUTE
"""How far past the server's clock an event may be dated."""

_HEARTBEAT_SLACK = 1.5


class SourceSettings(Settings):
    track_timeout: float = Field(
        30, gt=0, le=86_400, description="Seconds unseen after which a track is lost."
    )
    heartbeat: float | None = Field(
        None,
        gt=0,
        le=7 * 86_400,
        description="The source posts at least this often, in seconds. Silence is then an alert.",
    )


@dataclass
class Source:
    """A source's clock shows its newest event, and runs on with the wall clock from there."""

    id: int
    name: str
    settings: SourceSettings
    version: int = 0
    oldest: Micros | None = None
    newest: Micros | None = None
    newest_arrived: Micros = 0
    heard: Micros = 0
    """When it last posted anything but history, by the server's clock."""
    clock: Micros = 0
    """What the clock showed when the site was last written."""
    due: Micros | None = None
    """Nothing of this source's needs looking at until its clock has passed this."""
    has_positions: bool = False
    silent: bool = False
    deleted: bool = False

    @cached_property
    def track_timeout(self) -> Micros:
        return from_seconds(self.settings.track_timeout)

    def take(self, oldest: Micros, newest: Micros, now: Micros) -> None:
        """Note events that were just stored."""
        self.oldest = oldest if self.oldest is None else min(self.oldest, oldest)
        if self.newest is None or newest > self.newest:
            self.newest, self.newest_arrived, self.clock = newest, now, newest

    def expect(self, instant: Micros | None) -> None:
        if instant is not None and (self.due is None or instant < self.due):
            self.due = instant

    def clock_at(self, now: Micros) -> Micros:
        if self.newest is None:
            return 0
        return max(self.newest, min(self.newest + now - self.newest_arrived, now))

    def shows(self, instant: Micros) -> Micros:
        """When, by the server's clock, this clock will have run on to `instant`."""
        return max(self.newest_arrived + instant - (self.newest or 0), instant)

    @property
    def silent_from(self) -> Micros | None:
        """When it counts as silent unless it posts first. The slack forgives a late beat."""
        if self.settings.heartbeat is None or self.silent:
            return None
        return self.heard + from_seconds(self.settings.heartbeat * _HEARTBEAT_SLACK)
