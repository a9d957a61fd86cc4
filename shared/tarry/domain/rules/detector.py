"""What every kind of rule has in common: it turns evidence into episodes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import ClassVar, NamedTuple, Protocol, TypedDict

from pydantic import Field

from tarry.domain.episodes import MAX_TRACKS, Episode, Severity, Versions
from tarry.domain.settings import Label, Settings, Slug
from tarry.domain.sources import Source
from tarry.domain.stays import ZoneEvent
from tarry.domain.timeline import Timeline
from tarry.domain.times import Micros, Span
from tarry.domain.visits import Change, Visit
from tarry.domain.zones import Zone


class Evidence(Protocol):
    """What a rule may ask about a site. Spans include both ends."""

    def timeline(self, zone: Zone, span: Span) -> Timeline:
        """At least the visits that overlap the span."""

    def events(self, zone: Zone, span: Span) -> list[ZoneEvent]:
        """In order of time."""

    def episodes(self, zone: Zone, rule: str, span: Span) -> list[Episode]:
        """The rule's stored episodes that overlap the span."""

    def first_inside(self, visit: Visit, after: Micros) -> Micros:
        """The first sample of a visit from positions that is later than `after`, or its end."""

    def first_visit(self, zone: Zone, track_id: int) -> Visit | None: ...

    def source(self, source_id: int) -> Source: ...


class News(NamedTuple):
    """What one write did to the zones that a rule watches."""

    visits: Sequence[Change] = ()
    events: Sequence[ZoneEvent] = ()
    due: Sequence[Span] = ()
    """Times that a clock has now passed far enough to judge."""

    @property
    def is_live(self) -> bool:
        fresh = any(change.fresh for change in self.visits)
        return fresh or bool(self.due) or not all(event.history for event in self.events)


class Revision(NamedTuple):
    """`found` is the whole truth about the time and the subjects that `stored` covered."""

    stored: list[Episode]
    found: list[Episode]
    may_open: Callable[[Episode], bool]


@dataclass(frozen=True)
class Context:
    """Where a rule applies, and which version of it."""

    name: str
    zone: Zone
    versions: Versions
    zones: Mapping[str, Zone]
    timezone: str
    holidays: frozenset[date] = frozenset()
    model: object = None
    class_of: Callable[[str, str | None], str | None] = lambda track, reported: reported


class ZoneRule(Settings):
    """The settings that all kinds with a zone share."""

    zone: Slug
    class_: Label | None = Field(None, alias="class", description="Watch only this class.")
    severity: Severity = Field("medium", description="Calibrated rules set it by rarity instead.")

    @abstractmethod
    def detector(self, context: Context) -> "Detector | None":
        """None while the rule has nothing to go by."""

    def check(self, zones: Mapping[str, Zone]) -> None:
        """Raise `Invalid` if the rule could never fire in the zones that it names."""

    @property
    def zone_names(self) -> tuple[str, ...]:
        return (self.zone,)


class Stamp(TypedDict):
    rule: str
    versions: Versions


class BaseDetector:
    """All that is needed to turn a rule's revisions into alerts."""

    moves_freely: ClassVar[bool] = False
    """Whether an episode is still the same one after moving clear of where it was."""
    zone: Zone | None = None

    def __init__(self, name: str, versions: Versions) -> None:
        self.name, self.versions = name, versions
        self.stamp = Stamp(rule=name, versions=versions)

    def still_holds(self, episode: Episode, evidence: Evidence) -> bool:
        """Whether an episode that is no longer found stands by the threshold that raised it."""
        return False


class Detector(BaseDetector, ABC):
    """Watches the visits and events of zones."""

    waits_for_clock: ClassVar[bool] = False
    """Whether `due` and `wake` need calling."""
    zone: Zone

    def __init__(self, rule: ZoneRule, context: Context) -> None:
        super().__init__(context.name, context.versions)
        self.zone = context.zone
        self.class_, self.severity = rule.class_, rule.severity
        self.watched = [context.zones[name] for name in rule.zone_names]

    @property
    def memory(self) -> Micros:
        """How far before an event it looks, and so how much is worth keeping at hand."""
        return 0

    @abstractmethod
    def review(self, news: News, evidence: Evidence) -> Iterable[Revision]:
        """Look again wherever the news could make a difference."""

    @abstractmethod
    def scan(self, span: Span, evidence: Evidence) -> list[Episode]:
        """At least the episodes whose time is in the span."""

    def deadline(self, visit: Visit) -> Micros | None:
        """When an open stay breaks the rule if nothing else arrives."""
        return None

    def due(self, before: Micros, source: Source, evidence: Evidence) -> Span | None:
        """What can be judged now that a source's clock has moved on from `before`."""
        return None

    def wake(self, source: Source, evidence: Evidence) -> Micros | None:
        """When, by the source's clock, `due` may next have something."""
        return None

    def timeline(self, span: Span, evidence: Evidence) -> Timeline:
        return evidence.timeline(self.zone, span).of_class(self.class_)

    def changes(self, news: News) -> Sequence[Change]:
        """With None in place of any visit that does not concern the rule."""
        if self.class_ is None and len(self.watched) == 1:
            return news.visits
        seen = (Change(self.concerns(c.old), self.concerns(c.new), *c[2:]) for c in news.visits)
        return [change for change in seen if change.old or change.new]

    def concerns(self, visit: Visit | None) -> Visit | None:
        """The visit, if it is in the rule's zone and of its class."""
        if visit and visit.zone_id == self.zone.id and self.class_ in (None, visit.class_):
            return visit
        return None


class Behind(TypedDict):
    source: str | None
    tracks: tuple[str, ...]


def behind(visits: Iterable[Visit], evidence: Evidence) -> Behind:
    """Who and what saw to an episode. The latest visits are the ones that tipped it."""
    latest = sorted(visits, key=lambda visit: (visit.start, visit.legs[0].track))[-MAX_TRACKS:]
    tracks = dict.fromkeys(leg.track for visit in latest for leg in visit.legs if leg.track)
    source = evidence.source(latest[-1].source_id).name if latest else None
    return Behind(source=source, tracks=tuple(tracks)[:MAX_TRACKS])
