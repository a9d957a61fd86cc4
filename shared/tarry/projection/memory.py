"""What a process remembers of a site between writes. It is only ever a cache of the database."""

from dataclasses import dataclass, field

from tarry.domain.episodes import Episode
from tarry.domain.legs import Track
from tarry.domain.samples import Row
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.tails import Tails
from tarry.domain.timeline import Timeline
from tarry.domain.times import FOREVER, MINUTE, SECOND, Micros
from tarry.domain.visits import Visit, VisitKey
from tarry.store.scene_windows import Key, Tally

_SPARE = 15 * MINUTE
"""Kept beyond what the rules need, for events that are a little late and sources that lag."""

_LOOSE = 90 * SECOND
"""Visits that began longer ago are packed, about as often."""

_TRACK_IDLE = 90 * SECOND
_FEW_TRACKS = 2000


@dataclass(slots=True)
class TrackMemory:
    track: Track
    newest: Micros = FOREVER
    """No stored sample is later than this."""
    last: Row | None = None
    """The sample at `newest`, unless the track has none."""
    since: Micros = FOREVER
    visits: dict[VisitKey, Visit] = field(default_factory=dict)
    """All of the track's visits that last until `since` or later."""
    used: Micros = 0
    """Its source's newest time when it last had a sample."""


@dataclass(slots=True)
class Recent:
    """All of a zone's visits that last until `since` or later."""

    since: Micros
    timeline: Timeline
    tidy_at: Micros = 0

    def tidy(self, front: Micros, keep: Micros) -> None:
        if front - keep > self.since:
            self.since = front - keep
            self.timeline.forget(self.since)
        self.timeline.pack(front - _LOOSE)


class Memory:
    def __init__(self, site: Site, sources: dict[str, Source], earlier: "Memory | None") -> None:
        """Of an earlier one only the zones are taken over, since they alone can catch up."""
        self.site = site
        self.revision = -1
        self.keep = {zone_id: _SPARE + needed for zone_id, needed in site.looks_back.items()}
        self.longest_keep = max(self.keep.values(), default=_SPARE)
        self.zones: dict[int, Recent] = {}
        if earlier:
            self.zones = {
                zone_id: recent
                for zone_id, recent in earlier.zones.items()
                if earlier.site.zones_by_id[zone_id] == site.zones_by_id.get(zone_id)
                and earlier.keep[zone_id] >= self.keep[zone_id]
            }
        self.active_quarters: set[int] = set()
        self.sources = sources
        self.sources_by_id = {source.id: source for source in sources.values()}
        self.front = max((source.newest or 0 for source in sources.values()), default=0)
        """The time of the site's newest event."""
        self.tracks: dict[tuple[int, str], TrackMemory] = {}
        self.tracks_by_id: dict[int, TrackMemory] = {}
        self.open: dict[int, dict[VisitKey, tuple[Micros, Visit]]] = {}
        """By source: all its open visits, each with the time until which it can be left alone."""
        self.episodes_since = FOREVER
        self.episodes: dict[int, dict[str, Episode]] = {}
        """By zone and id: all that end after `episodes_since`."""
        self.tails = Tails()
        self.tallies: dict[Key, Tally] | None = None
        """Those of all the movement windows that are waiting to close."""
        self._tidy_at = _FEW_TRACKS

    def tidy(self) -> None:
        """Let go of the past."""
        front = self.front
        for zone_id, recent in self.zones.items():
            if front >= recent.tidy_at:
                recent.tidy(front, self.keep[zone_id])
                # Zones take turns, so that no one write waits for them all.
                recent.tidy_at = front + _LOOSE - (front + zone_id * _LOOSE // 97) % _LOOSE
        if front - self.episodes_since > 2 * self.longest_keep:
            self.episodes_since = FOREVER
        if len(self.tracks) > self._tidy_at:
            self.tracks = {
                key: known
                for key, known in self.tracks.items()
                if known.used > (known.track.source.newest or 0) - _TRACK_IDLE
            }
            if len(self.tracks) > 50 * _FEW_TRACKS:  # An import of the past leaves none idle.
                self.tracks = {}
            self.tracks_by_id = {known.track.id: known for known in self.tracks.values()}
            self._tidy_at = len(self.tracks) * 5 // 4 + _FEW_TRACKS
