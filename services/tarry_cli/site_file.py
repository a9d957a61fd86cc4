"""A site's whole configuration in one YAML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, PrivateAttr, ValidationError, model_validator

from tarry.domain.errors import Invalid
from tarry.domain.readers import ReaderSettings
from tarry.domain.rules import RuleSettings
from tarry.domain.settings import ByKind, Label, Slug, explain
from tarry.domain.sites import SiteSettings
from tarry.domain.sources import SourceSettings
from tarry.domain.zones import ZoneSettings
from tarry_cli.client import Client
from tarry_cli.site_plan import Plan, plan
from tarry_cli.site_setup import PARTS, Setup, stated
from tarry_ingestion.formats import ReadingOptions

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
"""Comes with text copied from a web page, and is not a space to YAML."""


class SiteFile(SiteSettings):
    """Each part has the body that the API takes for it."""

    name: Slug = "site"
    zones: dict[Slug, ZoneSettings]
    sources: dict[Slug, SourceSettings] = Field({})
    readers: dict[Label, ReaderSettings] = Field({})
    rules: dict[Slug, Annotated[RuleSettings, ByKind]] = Field({})
    roster: dict[Label, Label] = Field({})
    files: ReadingOptions = Field(default_factory=ReadingOptions.model_construct)

    _reset: frozenset[tuple[str, ...]] = PrivateAttr(frozenset())
    """The fields that are written as `null`, and so go back to their defaults."""

    @model_validator(mode="before")
    @classmethod
    def _may_have_only_rules(cls, given: Any) -> Any:
        """A movement rule needs no zone."""
        return {"zones": {}, **given} if isinstance(given, dict) and "rules" in given else given

    @property
    def source_names(self) -> list[str]:
        heard = (name for zone in self.zones.values() for name in zone.sources or ())
        return sorted({*self.sources, *heard})

    def put(self, client: Client) -> None:
        for step in self.plan(client).steps:
            step.take(client)

    def plan(self, client: Client, prune: bool = False) -> Plan:
        """What would make the running site agree with this. It has been checked as a whole."""
        wanted = Setup(self, self.sources, self.zones, self.readers, self.rules)
        if "roster" in self.model_fields_set:
            wanted.roster = self.roster
        running = Setup.fetch(client, self.name, with_roster=wanted.roster is not None)
        return plan(self.name, running, wanted, self._reset, prune)


class _Loader(yaml.BaseLoader):
    """As text throughout: YAML's own guesses make 007 a 7, 19:00 a 1140 and `no` a False."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key, which would quietly drop the first zone or rule of that name."""
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is repeated", key.start_mark)
            seen.add(key.value)
        return mapping


def read(path: Path) -> SiteFile:
    try:
        described = yaml.load(path.read_bytes().replace(_NO_BREAK_SPACE, b" "), _Loader)
        # Not strict even where the API is, since every value is text.
        site = SiteFile.model_validate(_without_blanks(described or {}), strict=False)
        site._reset = frozenset(_nulls(described))
        return site
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise Invalid(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        reasons = (f"{field or 'the file'}: {reason}" for field, reason in explain(error.errors()))
        raise Invalid(f"{path}: {'; '.join(reasons)}") from None


def write(name: str, setup: Setup) -> str:
    """A file that says all that is not a default."""
    described = {"name": name, **stated(setup.site, "timezone", "units")}
    for part in PARTS:
        things = {name: stated(settings) for name, settings in setup.part(part).items()}
        if part == "sources":  # One exists from its first use.
            things = {name: settings for name, settings in things.items() if settings}
        if things or part == "zones":
            described[part] = things
    if setup.roster:
        described["roster"] = setup.roster
    return yaml.safe_dump(
        described, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )


def _nulls(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if value in ("~", "null"):
        yield path
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _nulls(each, (*path, key))


def _without_blanks(value: object, depth: int = 0) -> object:
    """A field left blank is left out, and a zone or source left blank has default settings."""
    if not isinstance(value, dict):
        return value
    blank = ("", "~", "null")
    return {
        key: {} if each in blank else _without_blanks(each, depth + 1)
        for key, each in value.items()
        if each not in blank or depth == 1
    }
