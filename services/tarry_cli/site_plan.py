"""The steps from a site as it runs to a site as its file describes it."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.settings import Settings, explain
from tarry.domain.sites import SiteSettings
from tarry_cli.client import Client
from tarry_cli.site_setup import PARTS, Part, Setup, stated

_SITE = TypeAdapter(SiteSettings)
_SHAPES = frozenset({"polygon", "circle", "line"})
_SHOWN_CHARACTERS = 60
_SHOWN_FAULTS = 20

Place = tuple[str, ...]
"""In a file: `("zones", "hall")`, say, or `()` for the site's own fields."""


class Step(NamedTuple):
    verb: str
    what: str
    path: str
    body: object = None
    details: tuple[str, ...] = ()

    def take(self, client: Client) -> str | None:
        """Return the rebuild that it starts, if any."""
        try:
            answer = client.call("DELETE" if self.body is None else "PUT", self.path, self.body)
        except Refusal as refusal:
            raise Invalid(f"{self.what}: {refusal}") from None
        rebuild: str | None = (answer or {}).get("rebuild")
        return rebuild


class Plan(NamedTuple):
    steps: list[Step]
    kept: list[str]
    """What the site has that the file does not speak of."""


def plan(
    name: str, running: Setup | None, wanted: Setup, reset: Collection[Place], prune: bool
) -> Plan:
    old, merger = running or Setup(SiteSettings()), _Merger(reset, prune)
    new = merger.setup(old, wanted)
    faults = [*merger.faults, *new.faults(), *_calibration_faults(old, new)]
    if faults:
        raise Invalid("\n  ".join(["nothing was changed.", *faults[:_SHOWN_FAULTS]]))
    return Plan(list(_steps(name, old, new, exists=running is not None)), merger.kept)


class _Merger:
    """Lays the file over the running site, field by field."""

    def __init__(self, reset: Collection[Place], prune: bool) -> None:
        self._reset, self._prune = reset, prune
        self.kept: list[str] = []
        self.faults: list[str] = []

    def setup(self, old: Setup, wanted: Setup) -> Setup:
        site = self._fields((), _SITE, old.site, wanted.site)
        new = Setup(site, roster=wanted.roster, cameras=old.cameras)
        heard = {name for zone in wanted.zones.values() for name in zone.sources or ()}
        for part, adapter in PARTS.items():
            before, things = old.part(part), new.part(part)
            for name, settings in wanted.part(part).items():
                # A source's calibration is measured in the console, so pruning leaves its fields.
                merges = name in before and (part == "sources" or not self._prune)
                place = (part, name)
                things[name] = (
                    self._fields(place, adapter, before[name], settings) if merges else settings
                )
            for name in sorted(before.keys() - things.keys()):
                if part == "sources" and not stated(before[name]):
                    things[name] = before[name]  # It only exists because it posts.
                elif not self._prune or (part == "sources" and _is_needed(old, name, heard)):
                    things[name] = before[name]
                    self.kept.append(f"{part}.{name}")
        return new

    def _fields(self, place: Place, adapter: TypeAdapter[Any], old: Settings, new: Settings) -> Any:
        if getattr(old, "kind", None) != getattr(new, "kind", None):
            return new
        spoken = new.model_fields_set & type(old).model_fields.keys()
        given = new.model_dump(mode="json", include=spoken)
        replaced = {*given, *(_SHAPES if _SHAPES & spoken else ())}
        if spoken & {"circle", "line"} or (*place, "polygon") in self._reset:
            replaced.add("holes")
        kept = {
            field: value
            for field, value in stated(old).items()
            if field not in replaced and (*place, field) not in self._reset
        }
        self.kept += (".".join((*place, field)) for field in kept)
        try:
            return adapter.validate_python(kept | given)
        except ValidationError as error:
            self.faults.append(
                f"{'.'.join(place)}: {explain(error.errors())[0].reason}. It would keep "
                f"{', '.join(kept)} from the running site: write null for what should go."
            )
            return new


def _is_needed(old: Setup, source: str, heard: Collection[str]) -> bool:
    settings = old.sources[source]
    return source in heard or bool(settings.calibration or settings.frame_size)


def _calibration_faults(old: Setup, new: Setup) -> Iterator[str]:
    for name, source in new.sources.items():
        before = old.sources[name].calibration if name in old.sources else None
        if new.site.units != "m" and source.calibration not in (None, before):
            yield f"sources.{name}.calibration: it gives metres, but the site is in pixels"


def _steps(name: str, old: Setup, new: Setup, exists: bool) -> Iterator[Step]:
    """In an order in which the server finds the site whole after each."""
    path = f"/sites/{name}"

    def at(part: Part, thing: str) -> tuple[str, str]:
        # Dots too, or a reader named `..` would be a step up in the path.
        return f"{part}.{thing}", f"{path}/{part}/{quote(thing, safe='').replace('.', '%2E')}"

    def puts(part: Part, before: dict[str, Any]) -> Iterator[Step]:
        for thing, settings in new.part(part).items():
            yield from _put(*at(part, thing), before.get(thing), settings)

    def deletions(part: Part, kept: Collection[str]) -> list[Step]:
        return [Step("delete", *at(part, thing)) for thing in old.part(part) if thing not in kept]

    # A new zone gets its past before a shorter retention can drop it.
    retention = {"retention_days": old.site.retention_days} if exists else {}
    interim = new.site.model_copy(update=retention if new.site.retention_days else {})
    site = list(_put(f"site {name}", path, old.site if exists else None, interim))
    # In pixels, each zone must already name its camera.
    is_site_last = exists and new.site.units == "px"
    # A zone cannot change under a rule that would then no longer work, so that rule is made anew.
    between = Setup(new.site, zones=old.zones | new.zones)
    rules = {n: rule for n, rule in old.rules.items() if n in new.rules}
    rules = {n: rule for n, rule in rules.items() if not between.fault_of(rule)}

    yield from () if is_site_last else site
    if new.roster is not None and new.roster != (before := old.roster or {}):
        differing = {id_ for id_, _ in new.roster.items() ^ before.items()}
        details = (f"{len(before):,} ids → {len(new.roster):,}, with {len(differing):,} differing",)
        verb = "change" if before else "create"
        yield Step(verb, "roster", f"{path}/roster", {"classes": new.roster}, details)
    yield from deletions("rules", rules)
    yield from deletions("readers", new.readers)
    yield from puts("sources", old.sources)
    yield from puts("zones", old.zones)
    yield from puts("readers", old.readers)
    yield from puts("rules", rules)
    yield from deletions("zones", new.zones)
    yield from deletions("sources", new.sources)
    yield from site if is_site_last else ()
    yield from _put(f"site {name}", path, interim, new.site)


def _put(what: str, path: str, old: Settings | None, new: Settings) -> Iterator[Step]:
    body = new.model_dump(mode="json")
    if old is None:
        yield Step("create", what, path, body)
    elif (before := old.model_dump(mode="json")) != body:
        fields = [field for field in before | body if before.get(field) != body.get(field)]
        details = (f"{f}: {_brief(before.get(f))} → {_brief(body.get(f))}" for f in fields)
        yield Step("change", what, path, body, tuple(details))


def _brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 1]}…"
