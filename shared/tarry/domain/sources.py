"""Sources and their clocks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec.structs import replace
from pydantic import Field

from tarry.domain.calibration import Calibration
from tarry.domain.errors import Conflict
from tarry.domain.settings import Settings
from tarry.domain.times import MINUTE, Micros, from_seconds

MAX_AHEAD = 5 * MINUTE
"""How far past the server's clock an event may be dated."""

_HEARTBEAT_SLACK = 1.5

_Pixels = Annotated[int, Field(ge=3, le=100_000)]


class Tracker(msgspec.Struct, frozen=True, omit_defaults=True):
    """What feeds a source, and the timeouts that suit it where an admin has set none."""

    format: str | None = None
    camera: str | None = None
    """As the payloads name it, if they do."""
    track_timeout_s: float = 30
    idle_timeout_s: float = 3600


class SourceSettings(Settings):
    track_timeout: float | None = Field(
        None,
        gt=0,
        le=86_400,
        description="Seconds unseen after which a track is lost. Default: its format's, or 30.",
    )
    idle_timeout: float | None = Field(
        None, gt=0, le=86_400, description="The same, for a track that was reported as idle."
    )
    calibration: Calibration | None = Field(
        None, description="Turns the places in an image that the source posts into metres."
    )
    frame_size: tuple[_Pixels, _Pixels] | None = Field(
        None, description="Width and height, to convert between pixels and fractions of the frame."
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
    tracker: Tracker = field(default_factory=Tracker)
    signals: list[str] = field(default_factory=list)
    """The kinds that it has ever sent. A source pays only for those."""
    recalibrated: Micros = 0
    """Positions up to this time may have been stored under another calibration or frame size."""

    @cached_property
    def track_timeout(self) -> Micros:
        return from_seconds(self.timeouts_s[0])

    @property
    def timeouts_s(self) -> tuple[float, float]:
        """Those in force: for any track, and for one that is idle."""
        track = self.settings.track_timeout or self.tracker.track_timeout_s
        return track, max(track, self.settings.idle_timeout or self.tracker.idle_timeout_s)

    @property
    def longest_pause(self) -> Micros:
        """How far apart two samples can be and still follow one another."""
        return from_seconds(self.timeouts_s[1]) if "idle" in self.signals else self.track_timeout

    def check_tracker(self, tracker: Tracker) -> None:
        """Refuse to mix two cameras' coordinates and ids."""
        for what in ("format", "camera"):
            own, other = getattr(self.tracker, what), getattr(tracker, what)
            if own and other and own != other:
                raise Conflict(
                    f"source: {self.name} is fed by the {what} {own!r}, not {other!r}. Give each "
                    "its own source, or delete this one to free it."
                )

    def adopt(self, tracker: Tracker) -> None:
        self.tracker = replace(tracker, camera=tracker.camera or self.tracker.camera)
        vars(self).pop("track_timeout", None)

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
