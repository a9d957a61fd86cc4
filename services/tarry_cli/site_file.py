"""A site's whole configuration in one YAML file."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import yaml
from pydantic import Field, ValidationError, model_validator

from tarry.domain.errors import Invalid, Refusal
from tarry.domain.readers import ReaderSettings
from tarry.domain.rules import RuleSettings
from tarry.domain.settings import ByKind, Label, Slug, explain
from tarry.domain.sites import SiteSettings
from tarry.domain.sources import SourceSettings
from tarry.domain.zones import ZoneSettings
from tarry_cli.client import Client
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
        site, whole = f"/sites/{self.name}", self.model_dump(mode="json")
        client.call("PUT", site, {field: whole[field] for field in SiteSettings.model_fields})
        client.call("PUT", f"{site}/roster", {"classes": self.roster})
        for part in ("sources", "zones", "readers", "rules"):
            for name, body in whole[part].items():
                try:
                    client.call("PUT", f"{site}/{part}/{quote(name, safe='')}", body)
                except Refusal as refusal:
                    raise Invalid(f"{part}.{name}: {refusal}") from None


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
        return SiteFile.model_validate(_without_blanks(described or {}))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise Invalid(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        reasons = (f"{field or 'the file'}: {reason}" for field, reason in explain(error.errors()))
        raise Invalid(f"{path}: {'; '.join(reasons)}") from None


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
