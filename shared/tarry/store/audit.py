"""The log of changes as an audit trail: across sites, and newest first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, case, func, select, type_coerce
from sqlalchemy.dialects.postgresql import JSONB

from tarry.domain.times import Span
from tarry.store.changes import NO_SITE
from tarry.store.tables import changes

_LARGEST_SHOWN = 4096
"""Bytes as stored. A page of the largest zones would otherwise take gigabytes."""

_before = changes.alias("before")
_LAST_SETTINGS = func.coalesce(
    changes.c.settings,
    select(_before.c.settings)
    .where(*(_before.c[name] == changes.c[name] for name in ("site", "kind", "name")))
    .where(_before.c.version == changes.c.version - 1)
    .scalar_subquery(),
    type_=JSONB,
)
"""A deletion has none, so it concerns the sites that the version before it named."""

_SHOWN_SETTINGS = case(
    (
        (changes.c.kind == "roster") | (func.pg_column_size(changes.c.settings) > _LARGEST_SHOWN),
        func.jsonb_build_object("omitted", True, type_=JSONB),
    ),
    else_=changes.c.settings,
)


class Filter(NamedTuple):
    span: Span
    site: str | None
    kind: str | None
    name: str | None
    actor: str | None


def page(
    db: Connection,
    within: Sequence[str] | None,
    source: str | None,
    wanted: Filter,
    before: int | None,
    limit: int,
) -> list[Row[Any]]:
    """`within` and `source` are the caller's: it sees the keys and webhooks that it can list."""
    plain = (column for column in changes.c if column.name != "settings")
    query = select(*plain, _SHOWN_SETTINGS.label("settings"))
    query = query.where(changes.c.time >= wanted.span[0], changes.c.time < wanted.span[1])
    for name in ("kind", "name", "actor"):
        if value := getattr(wanted, name):
            query = query.where(changes.c[name] == value)
    has_no_site, sites = changes.c.site == NO_SITE, _LAST_SETTINGS["sites"]
    if wanted.site:
        reaches_it = sites.contains([wanted.site]) | (func.jsonb_typeof(sites) == "null")
        query = query.where((changes.c.site == wanted.site) | (has_no_site & reaches_it))
    if within is not None:
        is_within = sites.contained_by(type_coerce(list(within), JSONB))
        query = query.where(changes.c.site.in_(within) | (has_no_site & is_within))
    if source is not None:
        query = query.where((changes.c.kind != "key") | (_LAST_SETTINGS["source"].astext == source))
    if before is not None:
        query = query.where(changes.c.id < before)
    return list(db.execute(query.order_by(changes.c.id.desc()).limit(limit)))
