"""A deleted site is out of reach at once. What it has stored is then removed in steps."""

from msgspec.structs import replace
from sqlalchemy import ARRAY, BigInteger, Connection, Integer, Text, delete, select, update

from tarry.domain.redaction import emptied
from tarry.domain.sites import Site
from tarry.store import changes, feed, purging, timescale, tracks
from tarry.store.database import run
from tarry.store.tables import sites, table

deleted_sites = table(
    "deleted_sites",
    id=Integer,
    name=Text,
    scopes=ARRAY(Integer),
    zones=ARRAY(Integer),
    after_record=BigInteger,
    last_record=BigInteger,
)

RECORDS_A_STEP = 2000

_BY_TRACK: tuple[purging.Log, ...] = ("positions", "signals", "visits")


def begin(db: Connection, site: Site, actor: str) -> None:
    """The caller holds the site's lock."""
    changes.record(db, site.name, "site", site.name, None, actor)
    run(
        db,
        """WITH rosters AS (UPDATE changes SET settings = '{}'
                            WHERE site = %(name)s AND kind = 'roster' AND settings <> '{}')
           INSERT INTO deleted_sites (id, name, scopes, zones, last_record) VALUES (
               %(id)s::int, %(name)s,
               %(badges)s::int || ARRAY(SELECT id FROM sources WHERE site_id = %(id)s::int),
               ARRAY(SELECT id FROM zones WHERE site_id = %(id)s::int),
               (SELECT coalesce(max(id), 0) FROM feed))""",
        id=site.id,
        name=site.name,
        badges=tracks.badges(site.id),
    )
    db.execute(delete(sites).where(sites.c.id == site.id))


def step(db: Connection, site_id: int | None = None) -> bool:
    """Remove some more of this deleted site, or of any. False if there was nothing to do."""
    query = select(deleted_sites).limit(1).with_for_update(skip_locked=site_id is None)
    if site_id is not None:
        query = query.where(deleted_sites.c.id == site_id)
    if (site := db.execute(query).first()) is None:
        return False
    own = deleted_sites.c.id == site.id
    noting = update(deleted_sites).where(own)
    if entries := feed.read(db, [site.name], site.after_record, RECORDS_A_STEP, site.last_record):
        feed.rewrite(
            db,
            {e.id: replace(e.record, alert=emptied(e.record.alert)) for e in entries},
        )
        db.execute(noting.values(after_record=entries[-1].id))
    elif site.zones:
        badges = tracks.id_range(tracks.badges(site.id))
        if not purging.step(db, site.id, "zone_events", badges, zones=site.zones[:1]).rest:
            db.execute(noting.values(zones=site.zones[1:]))
    elif site.scopes:
        if not _purge_scope(db, site.id, site.scopes[0]):
            db.execute(noting.values(scopes=site.scopes[1:]))
    elif not _remove_some(db, "alerts", "site_id = %(site)s::int", site=site.id):
        if not timescale.has_aggregate(db):  # Or its next refresh needs these, and removes them.
            run(db, "DELETE FROM stale_hours WHERE site_id = %(site)s", site=site.id)
        db.execute(delete(deleted_sites).where(own))
    return True


def _purge_scope(db: Connection, site_id: int, scope: int) -> bool:
    """Whether there may be more. Tracks go as soon as they are bare, which marks the place."""
    first, stop = tracks.id_range(scope)
    among = "id >= %(first)s::bigint AND id < %(stop)s::bigint"
    sql = f"""SELECT min(id), max(id) + 1
              FROM (SELECT id FROM tracks WHERE {among} ORDER BY id LIMIT {RECORDS_A_STEP}) AS _"""
    first, stop = run(db, sql, first=first, stop=stop).fetchall()[0]
    if first is None:
        return False
    for log in _BY_TRACK:
        if rest := purging.step(db, site_id, log, (first, stop)).rest:
            stop = rest[0]
    _remove_some(db, "tracks", among, first=first, stop=stop)
    return True


def _remove_some(db: Connection, name: str, where: str, **values: object) -> int:
    some = f"SELECT id FROM {name} WHERE {where} LIMIT {RECORDS_A_STEP}"
    return run(db, f"DELETE FROM {name} WHERE id = ANY(ARRAY({some}))", **values).rowcount
