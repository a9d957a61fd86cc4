"""Finds and rewrites what is stored about one id, beyond its own rows in the log."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Text, cast, func, select, update

from tarry.domain.redaction import ERASED, redact_comment
from tarry.domain.sites import Site
from tarry.domain.times import Span, to_datetime
from tarry.store import tracks
from tarry.store.database import array, as_json, run
from tarry.store.tables import jobs, silences, zones


def namesakes(db: Connection, site_id: int, name: str) -> list[int]:
    """The numbers of all the site's tracks and badges that have this id."""
    sql = """SELECT id FROM tracks WHERE name = %(name)s AND scope = ANY(
                 %(badges)s::int || ARRAY(SELECT id FROM sources WHERE site_id = %(site)s::int))"""
    return [id_ for (id_,) in run(db, sql, name=name, badges=tracks.badges(site_id), site=site_id)]


def zone_ids(db: Connection, site_id: int) -> list[int]:
    """With the deleted ones, whose events stay in the log."""
    return list(db.scalars(select(zones.c.id).where(zones.c.site_id == site_id)))


def swiped_at(db: Connection, number: int, in_zones: Collection[int]) -> list[str]:
    """The sources that have reported a badge."""
    sql = """SELECT name FROM sources WHERE id IN (
                 SELECT source_id FROM zone_events
                 WHERE zone_id = ANY(%(zones)s::int[]) AND track_id = %(id)s::bigint)"""
    return [name for (name,) in run(db, sql, zones=array(in_zones), id=number)]


def alerts_naming(db: Connection, site: Site, name: str) -> set[str]:
    """The alerts that name an id, or once did."""
    # Each search is fenced off, or the planner might read all that the site has instead.
    sql = """
        SELECT id::text FROM (
            SELECT id, site_id FROM alerts WHERE named_in(finding) @> %(named)s::jsonb
            UNION ALL
            SELECT alert_id, coalesce(site_id, (SELECT site_id FROM zones WHERE id = zone_id))
            FROM episodes WHERE named_in(body) @> %(named)s::jsonb
            UNION ALL
            SELECT id, (SELECT site_id FROM alerts WHERE alerts.id = told.id) FROM (
                SELECT (body->'alert'->>'id')::uuid AS id FROM feed
                WHERE named_in(body->'alert'->'finding') @> %(named)s::jsonb) AS told
            OFFSET 0) AS found
        WHERE site_id = %(site)s::int"""
    return {id_ for (id_,) in run(db, sql, named=as_json([name]), site=site.id)}


def visitors(db: Connection, zone_id: int, numbers: Collection[int], span: Span) -> set[int]:
    """Those of some tracks that were in a zone during the span."""
    sql = """SELECT track_id || joined FROM visits
             WHERE (track_id = ANY(%(ids)s::bigint[]) OR joined && %(ids)s::bigint[])
               AND zone_id + 0 = %(zone)s::int AND start <= %(last)s AND until >= %(first)s"""
    first, last = map(to_datetime, span)
    rows = run(db, sql, ids=array(numbers), zone=zone_id, first=first, last=last)
    return {id_ for (ids,) in rows for id_ in ids}.intersection(numbers)


def shared_visits(db: Connection, number: int, limit: int) -> Sequence[tuple[int, int, int]]:
    """The visits that a track has in common with others, as questions that will find them."""
    sql = """SELECT track_id, micros(start), micros(start) FROM visits
             WHERE joined IS NOT NULL
               AND (track_id = %(id)s::bigint OR joined && ARRAY[%(id)s::bigint])
             LIMIT %(limit)s"""
    return run(db, sql, id=number, limit=limit).fetchall()


def end_renames(db: Connection, number: int, name: str) -> Sequence[tuple[int, int]]:
    """Tracks that were renamed to this one just end instead. Return each, and when."""
    first, stop = tracks.id_range(tracks.scope_of(number))
    sql = """WITH renames AS (
                 DELETE FROM signals WHERE successor <> '' AND successor = %(name)s
                   AND track_id >= %(first)s::bigint AND track_id < %(stop)s::bigint
                 RETURNING track_id, time),
             ends AS (INSERT INTO signals SELECT track_id, time, 'end', '' FROM renames
                      ON CONFLICT DO NOTHING)
             SELECT track_id, micros(time) FROM renames"""
    return run(db, sql, name=name, first=first, stop=stop).fetchall()


def redact_silences(db: Connection, site_id: int, name: str) -> list[str]:
    """They go on naming a track, since one that named none would cover everybody."""
    naming = select(silences).where(silences.c.site_id == site_id, silences.c.track == name)
    found = db.execute(naming).all()
    for row in found:
        values = {"track": ERASED, "comment": redact_comment(name, row.comment)}
        db.execute(update(silences).where(silences.c.id == row.id).values(values))
    return [row.id for row in found]


def redact_rosters(db: Connection, site: str, name: str, after: int) -> int:
    """Of the roster's versions after this one. Return the newest."""
    later = "site = %(site)s AND kind = 'roster' AND version > %(after)s"
    sql = f"""WITH redacted AS (UPDATE changes SET settings = settings - %(name)s::text
                                WHERE {later} AND settings ? %(name)s::text)
              SELECT max(version) FROM changes WHERE {later}"""
    return int(run(db, sql, site=site, name=name, after=after).fetchall()[0][0] or after)


def leave_roster(db: Connection, site_id: int, name: str) -> None:
    sql = "UPDATE sites SET roster = roster - %(name)s::text WHERE id = %(site)s"
    run(db, sql, name=name, site=site_id)


def backtests_naming(db: Connection, site_id: int, name: str) -> Iterator[tuple[str, Any]]:
    """The id and result of each that may name an id. Results are large, so one at a time."""
    named = func.strpos(cast(jobs.c.result, Text), as_json(name)) > 0
    query = select(jobs.c.id).where(jobs.c.site_id == site_id, jobs.c.kind == "backtest", named)
    for id_ in db.scalars(query).all():
        if result := db.scalar(select(jobs.c.result).where(jobs.c.id == id_)):
            yield id_, result


def forget_track(db: Connection, number: int) -> None:
    run(db, "DELETE FROM tracks WHERE id = %(id)s::bigint", id=number)
