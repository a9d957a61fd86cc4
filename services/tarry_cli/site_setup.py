"""A site's configuration, as a file wants it or as a server has it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import TypeAdapter

from tarry.domain.errors import Conflict, Invalid, NotFound
from tarry.domain.limits import MAX_READERS, MAX_ROSTER, MAX_RULES, MAX_SOURCES, MAX_ZONES
from tarry.domain.readers import ReaderSettings
from tarry.domain.rules import RuleSettings
from tarry.domain.settings import READ_ONLY, ByKind, Settings
from tarry.domain.sites import Site, SiteSettings
from tarry.domain.sources import SourceSettings
from tarry.domain.zones import Zone, ZoneSettings
from tarry.web.swelling import MAX_VALUES, values_in
from tarry_cli.client import Client

Part = Literal["sources", "zones", "readers", "rules"]

PARTS: dict[Part, TypeAdapter[Any]] = {
    "sources": TypeAdapter(SourceSettings),
    "zones": TypeAdapter(ZoneSettings),
    "readers": TypeAdapter(ReaderSettings),
    "rules": TypeAdapter(Annotated[RuleSettings, ByKind]),
}

_LIMITS: dict[Part, int] = {
    "sources": MAX_SOURCES,
    "zones": MAX_ZONES,
    "readers": MAX_READERS,
    "rules": MAX_RULES,
}


@dataclass
class Setup:
    site: SiteSettings
    sources: dict[str, SourceSettings] = field(default_factory=dict)
    zones: dict[str, ZoneSettings] = field(default_factory=dict)
    readers: dict[str, ReaderSettings] = field(default_factory=dict)
    rules: dict[str, RuleSettings] = field(default_factory=dict)
    roster: Mapping[str, str] | None = None
    """None where it is not spoken of."""
    cameras: Sequence[str] = ()
    """The sources that have posted positions."""

    @classmethod
    def fetch(cls, client: Client, name: str, with_roster: bool) -> Self | None:
        path = f"/sites/{name}"
        try:
            setup = cls(SiteSettings.model_validate(_settings(client.call("GET", path))))
        except NotFound:
            return None
        posted = set()
        for part, adapter in PARTS.items():
            for item in client.items(f"{path}/{part}"):
                state = item.get("state", {})
                if not state.get("automatic"):
                    setup.part(part)[item["name"]] = adapter.validate_python(_settings(item))
                if state.get("newest_event"):
                    posted.add(item["name"])
        cameras = (each["name"] for each in client.items(f"{path}/cameras"))
        setup.cameras = [name for name in cameras if name in posted]
        if with_roster:
            setup.roster = client.call("GET", f"{path}/roster")["classes"]
        return setup

    def part(self, part: Part) -> dict[str, Any]:
        things: dict[str, Any] = getattr(self, part)
        return things

    @cached_property
    def _zones(self) -> dict[str, Zone]:
        return {name: Zone(0, name, 0, settings) for name, settings in self.zones.items()}

    def fault_of(self, rule: RuleSettings) -> str | None:
        """Why the rule cannot work in these zones."""
        if missing := [zone for zone in rule.zone_names if zone not in self.zones]:
            return _no_zone(missing[0])
        try:
            rule.check(self._zones)
        except Invalid as invalid:
            return str(invalid)
        return None

    def faults(self) -> Iterator[str]:
        """All that the server would refuse, though each thing is valid by itself."""
        for part, most in _LIMITS.items():
            if len(self.part(part)) > most:
                yield f"{part}: a site can have {most:,}"
        if len(self.roster or ()) > MAX_ROSTER:
            yield f"roster: it can have {MAX_ROSTER:,} ids"
        for name, zone in self.zones.items():
            if values_in(zone.model_dump_json().encode()) > MAX_VALUES:
                yield f"zones.{name}: it has more than {MAX_VALUES:,} values"
        for name, reader in self.readers.items():
            if reader.zone not in self.zones:
                yield f"readers.{name}: {_no_zone(reader.zone)}"
        for name, rule in self.rules.items():
            if fault := self.fault_of(rule):
                yield f"rules.{name}: {fault}"
        try:
            Site(0, "", self.site, self._zones).check_cameras(self.cameras)
        except Conflict as conflict:
            yield str(conflict)


def stated(settings: Settings, *always: str) -> dict[str, Any]:
    """As JSON, without defaults."""
    whole = settings.model_dump(mode="json")
    chosen = settings.model_dump(mode="json", exclude_defaults=True)
    return {name: chosen.get(name, whole[name]) for name in whole if name in (*chosen, *always)}


def _no_zone(name: str) -> str:
    return f"zone: the site would have no zone {name!r}"


def _settings(item: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name not in READ_ONLY}
