"""The log of who changed what, and what each version said. Nothing in it refers to a site's row."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Literal, get_args

from sqlalchemy import Connection, Row, select

from tarry.store.database import as_json, run
from tarry.store.tables import changes

Kind = Literal[
    "site", "zone", "source", "reader", "rule", "roster", "model", "rollback", "naming", "erasure"
]
"""Of what a site is, and has learned."""

Deed = Literal["key", "webhook", "silence", "alert", "request"]
"""The kinds that only the audit trail shows."""

NO_SITE = ""
"""For keys and webhooks, whose settings have their `sites`."""

is_recorded: ContextVar[bool] = ContextVar("is_recorded", default=False)
"""Whether the request that is being served has recorded anything."""


def record(
    db: Connection, site: str, kind: Kind | Deed, name: str, settings: object, actor: str
) -> int:
    """Return the new version. Versions go on counting after a deletion, so none is used twice."""
    return record_all(db, site, kind, {name: settings}, actor)[name]


def record_all(
    db: Connection, site: str, kind: Kind | Deed, settings: Mapping[str, object], actor: str
) -> dict[str, int]:
    """Both the settings and the new versions are by name."""
    is_recorded.set(True)
    sql = """
        INSERT INTO changes (site, kind, name, version, settings, actor)
        SELECT %(site)s, %(kind)s, key,
               (SELECT coalesce(max(version), 0) + 1 FROM changes
                WHERE site = %(site)s AND kind = %(kind)s AND name = key),
               nullif(value::jsonb, 'null'), %(actor)s
        FROM json_each(%(settings)s::json) RETURNING name, version"""
    added = run(db, sql, site=site, kind=kind, settings=as_json(settings), actor=actor)
    return dict(added.fetchall())


def page(db: Connection, site: str, after: int, limit: int) -> list[Row[Any]]:
    query = select(changes).where(changes.c.site == site, changes.c.id > after)
    query = query.where(changes.c.kind.not_in(get_args(Deed)))
    return list(db.execute(query.order_by(changes.c.id).limit(limit)))
