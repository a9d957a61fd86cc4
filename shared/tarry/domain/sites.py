"""A site's whole configuration, as every write and job sees it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache, cached_property
from hashlib import sha256
from typing import Annotated, Literal, NamedTuple
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from tarry.domain.calibrated.defaults import DEFAULT_BUDGET, DEFAULT_RULES
from tarry.domain.episodes import Versions
from tarry.domain.errors import Conflict, Invalid, NotFound
from tarry.domain.metrics import WindowSettings
from tarry.domain.names import Names
from tarry.domain.plan import Plan
from tarry.domain.readers import CardReader, plainly
from tarry.domain.rules import RuleSettings
from tarry.domain.rules.detector import Context, Detector
from tarry.domain.rules.key_metrics import BaselineRule, Model
from tarry.domain.rules.movement import Movement, MovementRule
from tarry.domain.scenes import Scenes
from tarry.domain.settings import Settings
from tarry.domain.stays import EventType
from tarry.domain.times import Micros, local_date, local_days
from tarry.domain.zones import Budget, Zone

_OWN_RULES_SHARE = 0.25
"""The weight in a zone's budget of a calibrated rule that an admin adds."""


@cache
def _timezones() -> set[str]:
    return available_timezones() - {"localtime"}


def _known(timezone: str) -> str:
    if timezone not in _timezones():
        raise ValueError("is not a time zone's name, such as Europe/Paris")
    return timezone


Timezone = Annotated[str, AfterValidator(_known)]


class SiteSettings(Settings):
    timezone: Timezone = "UTC"
    units: Literal["m", "px"] = Field("m", description="In pixels, y points down.")
    budget: Budget = Field(DEFAULT_BUDGET, description="False alerts per zone per week.")
    holidays: list[date] = Field([], max_length=5000)
    retention_days: int | None = Field(
        None,
        ge=1,
        le=3650,
        strict=True,
        description="Positions are dropped for good after this many whole days. Default: never.",
    )

    def expired_before(self, now: Micros) -> Micros:
        """A local midnight, so that a day has all its positions or none. 0 without retention."""
        if self.retention_days is None:
            return 0
        day = local_date(now, self.timezone) - timedelta(days=self.retention_days)
        return local_days(day, day, self.timezone)[0]


class Rule(NamedTuple):
    name: str
    version: int
    settings: RuleSettings
    share: float = _OWN_RULES_SHARE
    automatic: bool = False


class Trained(NamedTuple):
    version: int
    learned_as: str
    model: Model | Scenes


def automatic_rules(zone: Zone) -> list[Rule]:
    """No name that an admin chooses has a colon, so these never clash with one."""
    return [
        Rule(
            f"{zone.name}:{name}",
            1,
            BaselineRule(
                kind="baseline",
                zone=zone.name,
                metric=default.pattern,
                window=WindowSettings(width=default.width_s, shift=default.shift_s),
            ),
            default.share,
            automatic=True,
        )
        for name, default in DEFAULT_RULES.items()
        if zone.settings.learn and (default.metric == "visits" or not zone.settings.line)
    ]


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    settings: SiteSettings
    zones: Mapping[str, Zone] = field(default_factory=dict)
    own_rules: Sequence[Rule] = ()
    models: Mapping[str, Trained] = field(default_factory=dict)
    """The active one of each rule, by the rule's name."""
    roster: Mapping[str, str] = field(default_factory=dict)
    summed_after: Micros = 0
    """The time of its newest event when it was last configured. Later windows keep their sums."""
    readers: Mapping[str, CardReader] = field(default_factory=dict)
    cut: Micros = 0
    """Its positions before this are dropped. It stays when retention is lengthened or ended."""

    def has_positions_of(self, day: date) -> bool:
        return not self.cut or local_days(day, day, self.settings.timezone)[0] >= self.cut

    def zone(self, name: str) -> Zone:
        if name not in self.zones:
            raise NotFound(f"Site {self.name} has no zone {name!r}.")
        return self.zones[name]

    def rule(self, name: str) -> Rule:
        if name not in self.rules:
            raise NotFound(f"Site {self.name} has no rule {name!r}.")
        return self.rules[name]

    def reader(self, name: str) -> CardReader:
        if name not in self.readers:
            raise NotFound(f"Site {self.name} has no reader {name!r}.")
        return self.readers[name]

    def locate(
        self, reader: str | None, zone: str | None, type_: EventType | None
    ) -> tuple[Zone, EventType]:
        """Where an event happened and what it was, from what its row says."""
        if reader and (name := self._reader_names.find(reader)):
            known = self.readers[name]
            return self.zones[known.settings.zone], known.type_of(type_)
        # A door that is named after its zone needs no mapping, if its events give the direction.
        for spelled in (zone, reader):
            if spelled and type_ and (name := self._zone_names.find(spelled)):
                return self.zones[name], type_
        if reader and not (zone and type_):
            raise Invalid(f"reader: {self.name} has no reader {reader!r}")
        raise Invalid(f"zone: {self.name} has no zone {zone!r}")

    @cached_property
    def _zone_names(self) -> Names:
        return Names(self.zones)

    @cached_property
    def _reader_names(self) -> Names:
        return Names(self.readers, plainly)

    @cached_property
    def groups(self) -> dict[str, list[Zone]]:
        groups = defaultdict(list)
        for zone in self.zones.values():
            if zone.settings.group:
                groups[zone.settings.group].append(zone)
        return groups

    @cached_property
    def zones_by_id(self) -> dict[int, Zone]:
        return {zone.id: zone for zone in self.zones.values()}

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.zones.values(), y_down=self.settings.units == "px")

    @cached_property
    def rules(self) -> dict[str, Rule]:
        automatic = (rule for zone in self.zones.values() for rule in automatic_rules(zone))
        return {rule.name: rule for rule in (*self.own_rules, *automatic)}

    def trained(self, rule: Rule) -> Trained | None:
        """The rule's model, unless the rule has since been changed to measure something else."""
        trained = self.models.get(rule.name)
        if trained and isinstance(rule.settings, BaselineRule | MovementRule):
            return trained if trained.learned_as == self.learns_as(rule) else None
        return None

    def learns_as(self, rule: Rule) -> str:
        """Equal for two learned rules exactly when a model of one suits the other."""
        settings, timezone = rule.settings, self.settings.timezone
        if isinstance(settings, MovementRule):
            return repr((settings.kind, self.settings.units, timezone, settings.tau_s))
        if isinstance(settings, BaselineRule):
            return settings.learns_as(timezone)
        raise Conflict(f"Rule {rule.name} is of the kind {settings.kind}, which learns nothing.")

    def budget(self, rule: Rule) -> float:
        """A calibrated rule's part of its zone's false alerts a week."""
        assert isinstance(rule.settings, BaselineRule)
        zone = self.zones[rule.settings.zone]
        return (zone.settings.budget or self.settings.budget) * rule.share / self._shares[zone.name]

    def basis(self, rule: Rule) -> str:
        """A digest of the settings that a rule's model rests on, beyond what it measures."""
        settings = rule.settings
        basis: list[object]
        if isinstance(settings, BaselineRule):
            basis = [self.zones[settings.zone].settings.of_visits]
            if settings.method == "calibrated":
                basis += [round(self.budget(rule), 9), sorted(self.settings.holidays)]
            if settings.class_:
                basis += sorted(id_ for id_, each in self.roster.items() if each == settings.class_)
        else:
            basis = [settings.model_dump(exclude={"severity"})]
        return sha256(repr(basis).encode()).hexdigest()[:16]

    @cached_property
    def learned_rules(self) -> list[tuple[Rule, BaselineRule]]:
        rules = self.rules.values()
        return [(rule, rule.settings) for rule in rules if isinstance(rule.settings, BaselineRule)]

    @cached_property
    def movement_rules(self) -> list[Rule]:
        return [rule for rule in self.own_rules if isinstance(rule.settings, MovementRule)]

    @cached_property
    def movement(self) -> dict[str, Movement]:
        """The detector of each movement rule that is trained, by the rule's name."""
        return {
            rule.name: Movement(
                rule.settings, rule.name, rule.version, trained.version, trained.model
            )
            for rule in self.own_rules
            if isinstance(rule.settings, MovementRule)
            and (trained := self.trained(rule))
            and isinstance(trained.model, Scenes)
        }

    def movement_detector(self, rule: str | None) -> Movement:
        """That of the named movement rule, or of the only one."""
        names = [each.name for each in self.movement_rules if rule in (None, each.name)]
        if not names:
            raise NotFound(f"Site {self.name} has no movement rule{f' {rule!r}' if rule else ''}.")
        if len(names) > 1:
            raise Invalid(f"rule: it is needed, because site {self.name} has several for movement.")
        if names[0] not in self.movement:
            raise Conflict(f"Rule {names[0]} is still learning. Request a training.")
        return self.movement[names[0]]

    @cached_property
    def _shares(self) -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for rule, settings in self.learned_rules:
            if settings.method == "calibrated":
                shares[settings.zone] += rule.share
        return shares

    @cached_property
    def detectors(self) -> list[Detector]:
        """One for each rule of a zone that is able to fire."""
        holidays = frozenset(self.settings.holidays)
        detectors = []
        for rule in self.rules.values():
            if isinstance(rule.settings, MovementRule):
                continue
            zone, trained = self.zones[rule.settings.zone], self.trained(rule)
            versions = Versions(zone.version, rule.version, trained and trained.version)
            model = trained and trained.model
            timezone = self.settings.timezone
            context = Context(
                rule.name, zone, versions, self.zones, timezone, holidays, model, self.class_of
            )
            if detector := rule.settings.detector(context):
                detectors.append(detector)
        return detectors

    @cached_property
    def watchers(self) -> dict[int, list[Detector]]:
        """The detectors that want news of each zone, by the zone's id."""
        watchers: dict[int, list[Detector]] = {zone_id: [] for zone_id in self.zones_by_id}
        for detector in self.detectors:
            for zone in detector.watched:
                watchers[zone.id].append(detector)
        return watchers

    @cached_property
    def looks_back(self) -> dict[int, Micros]:
        """How far before an event each zone's rules look, by the zone's id."""
        return {
            zone_id: max((detector.memory for detector in watchers), default=0)
            for zone_id, watchers in self.watchers.items()
        }

    @cached_property
    def clock_watchers(self) -> list[Detector]:
        return [detector for detector in self.detectors if detector.waits_for_clock]

    def check_cameras(self, cameras: Sequence[str]) -> None:
        """Refuse to test two cameras' pixels against one shape."""
        if self.settings.units == "px" and len(cameras) > 1:
            for zone in self.zones.values():
                if zone.settings.has_shape and zone.settings.sources is None:
                    raise Conflict(
                        f"sources: zone {zone.name} must name its own, because the site is in "
                        f"pixels and has several ({', '.join(cameras[:5])})."
                    )

    @cached_property
    def class_of(self) -> Callable[[str, str | None], str | None]:
        """What the source says comes first: a camera's ids can match a badge's by chance."""
        roster = self.roster  # Detectors that held the site would keep its models in a cycle.
        return lambda track, reported: reported or roster.get(track)
