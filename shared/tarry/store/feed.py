"""The log of alerts, which SIEMs read with a cursor."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from tarry.domain.alerts import Record
from tarry.domain.times import Micros, to_datetime
from tarry.store import alerts
from tarry.store.database import as_json, run
from tarry.store.locks import Lock, take

CHANNEL = "tarry_feed"
"""Each commit of records is notified here, with their site's name. An empty name is for all."""

END = (1 << 63) - 1

_DECODER = msgspec.json.Decoder(Record)

_APPEND = f"""
    WITH appended AS (
        INSERT INTO feed (site, stored_at, body)
        SELECT %(site)s, greatest(statement_timestamp(), (SELECT max(stored_at) FROM feed)), body
        FROM json_array_elements(%(records)s::json) WITH ORDINALITY AS _ (body, place)
        ORDER BY place)
    SELECT pg_notify('{CHANNEL}', %(site)s)
"""

_OF_ALL = "feed WHERE id > %(after)s::bigint AND id <= %(last)s::bigint"

# Asked as `site = name`, the planner may walk all the ids in search of a site that has gone quiet.
_OF_SOME = """
    unnest(%(sites)s::text[]) AS name, LATERAL (
        SELECT * FROM feed
        WHERE (site, id) > (name, %(after)s::bigint) AND (site, id) <= (name, %(last)s::bigint)
        ORDER BY site, id LIMIT %(limit)s::bigint) AS found
"""


class Entry(NamedTuple):
    id: int
    site: str
    stored_at: Micros
    record: Record


def publish(db: Connection, site_id: int, site: str, records: Sequence[Record]) -> None:
    """Store each alert's new state with its record. Call it last in the transaction.

    Ids are drawn before the commit, so two writers could commit theirs out of order, and a reader
    who had passed the higher id would never see the lower. The lock is held from drawing ids until
    the commit is visible, which makes the order of ids the order of commits. Times keep that order
    too, even if the clock is set back, so any time is one place in the feed.
    """
    if records:
        alerts.save(db, site_id, [record.alert for record in records])
        take(db, Lock.FEED)
        run(db, _APPEND, site=site, records=as_json(records))


def read(
    db: Connection, sites: Sequence[str] | None, after: int, limit: int, last: int = END
) -> list[Entry]:
    sql = f"""SELECT id, site, micros(stored_at), body::text
              FROM {_OF_ALL if sites is None else _OF_SOME} ORDER BY id LIMIT %(limit)s::bigint"""
    rows = run(db, sql, sites=list(set(sites or ())), after=after, last=last, limit=limit)
    return [Entry(id_, site, at, _DECODER.decode(body)) for id_, site, at, body in rows.fetchall()]


def of_alert(db: Connection, alert_id: str) -> dict[int, Record]:
    sql = "SELECT id, body::text FROM feed WHERE body->'alert'->>'id' = %(id)s"
    return {id_: _DECODER.decode(body) for id_, body in run(db, sql, id=alert_id)}


def rewrite(db: Connection, records: Mapping[int, Record]) -> None:
    """Only to erase. Each keeps its id and its time, so every cursor still holds."""
    if records:
        sql = """UPDATE feed SET body = value FROM json_each(%(records)s::json)
                 WHERE id = key::bigint"""
        run(db, sql, records=as_json(records))


def count(db: Connection, sites: Sequence[str] | None, after: int) -> int:
    sql = f"SELECT count(*) FROM {_OF_ALL if sites is None else _OF_SOME}"
    found = run(db, sql, sites=list(set(sites or ())), after=after, last=END, limit=END)
    return int(found.fetchall()[0][0])


def last_before(db: Connection, time: Micros) -> int:
    """The id of the last record that was stored before then, or 0."""
    sql = "SELECT id FROM feed WHERE stored_at < %(time)s ORDER BY stored_at DESC, id DESC LIMIT 1"
    return next((id_ for (id_,) in run(db, sql, time=to_datetime(time))), 0)


def await_writers(db: Connection) -> None:
    """Wait until all that is dated before now can be read. End the transaction straight after.

    A record is dated a moment before its commit. A poller whose window ended in that moment would
    find it neither in that window nor in the next.
    """
    take(db, Lock.FEED)


def wake_readers(db: Connection) -> None:
    run(db, f"NOTIFY {CHANNEL}")
