"""The ways in which a record of the feed can be written. A format is one function."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from tarry.store.feed import Entry
from tarry.web.records import record_fields
from tarry_alerting.formats import cef, ecs, ocsf

Shown = dict[str, Any] | str
"""A JSON object, or one line of text."""

FORMATS: dict[str, Callable[[Entry, str], Shown]] = {
    "json": record_fields,
    "ocsf": ocsf.show,
    "ecs": ecs.show,
    "cef": cef.show,
}

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[*FORMATS]


def show(format_: str, entry: Entry, base: str) -> Shown:
    return FORMATS[format_](entry, f"{base}/#/alerts/{entry.record.alert.id}")


def encode(shown: Shown) -> bytes:
    return shown.encode() if isinstance(shown, str) else msgspec.json.encode(shown)
