"""The episodes behind alerts that stand."""

from collections.abc import Collection, Iterable

import msgspec
from sqlalchemy import Connection, delete

from tarry.domain.episodes import Episode
from tarry.domain.incidents import reach
from tarry.domain.times import Span, to_datetime
from tarry.store.database import Statement, array, as_json, run
from tarry.store.tables import episodes

_DECODER = msgspec.json.Decoder(Episode)


def in_zones(db: Connection, zone_ids: Collection[int], span: Span) -> list[tuple[int, Episode]]:
    """Those whose reach overlaps the span, each after its zone's id."""
    sql = """SELECT zone_id, body::text FROM episodes
             WHERE zone_id = ANY(%(zones)s::int[]) AND "end" > %(first)s AND start <= %(last)s"""
    first, last = map(to_datetime, span)
    rows = run(db, sql, zones=array(zone_ids), first=first, last=last)
    return [(zone_id, _DECODER.decode(body)) for zone_id, body in rows]


def of_site(db: Connection, site_id: int, span: Span) -> list[Episode]:
    """Those of rules with no zone that overlap the span."""
    sql = """SELECT body::text FROM episodes
             WHERE site_id = %(site)s AND "end" > %(first)s AND start <= %(last)s"""
    first, last = map(to_datetime, span)
    return [_DECODER.decode(body) for (body,) in run(db, sql, site=site_id, first=first, last=last)]


def confirmed(db: Connection, site_id: int, rule: str) -> list[Episode]:
    """Those of a rule with no zone that an operator has found true."""
    sql = """SELECT body::text FROM episodes JOIN alerts ON alerts.id = alert_id
             WHERE episodes.site_id = %(site)s AND rule = %(rule)s AND verdict"""
    return [_DECODER.decode(body) for (body,) in run(db, sql, site=site_id, rule=rule)]


def of_alert(db: Connection, alert_id: str) -> list[Episode]:
    sql = "SELECT body::text FROM episodes WHERE alert_id = %(id)s::uuid ORDER BY start"
    return [_DECODER.decode(body) for (body,) in run(db, sql, id=alert_id)]


def rewrite(db: Connection, changed: Collection[Episode]) -> None:
    """Their times and their alerts must be as they were."""
    sql = "UPDATE episodes SET body = %(body)s::json WHERE id = %(id)s::uuid"
    for episode in changed:
        run(db, sql, id=episode.id, body=as_json(episode))


def remove(db: Connection, ids: Collection[str]) -> None:
    db.execute(delete(episodes).where(episodes.c.id.in_(ids)))


def saving(site_id: int, kept: Iterable[tuple[int | None, Episode]]) -> Statement:
    """Each belongs to the zone with that id or, if there is none, to the site."""
    rows = [
        {
            "id": e.id,
            "alert": e.alert_id,
            "zone": zone,
            "start": reach(e)[0],
            "end": e.end,
            "body": e,
        }
        for zone, e in kept
    ]
    sql = """INSERT INTO episodes
             SELECT id, alert, zone, CASE WHEN zone IS NULL THEN %(site)s::int END,
                    instant(start), instant("end"), body
             FROM json_to_recordset(%(episodes)s::json)
                  AS _ (id uuid, alert uuid, zone int, start bigint, "end" bigint, body json)
             ON CONFLICT (id) DO UPDATE SET (alert_id, start, "end", body)
                 = (excluded.alert_id, excluded.start, excluded."end", excluded.body)"""
    return Statement(sql, {"site": site_id, "episodes": as_json(rows)})
