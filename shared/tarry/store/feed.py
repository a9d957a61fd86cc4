"""The log of alerts, which SIEMs read with a cursor."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, Text, cast, insert, select

from tarry.domain.alerts import Record
from tarry.domain.times import Micros
from tarry.store import alerts
from tarry.store.locks import Lock, take
from tarry.store.tables import feed

_DECODER = msgspec.json.Decoder(Record)


class Entry(NamedTuple):
    id: int
    site: str
    stored_at: Micros
    record: Record


def publish(db: Connection, site_id: int, site: str, records: Sequence[Record]) -> None:
    """Store each alert's new state with its record. Call it last in the transaction.

    Ids are drawn before the commit, so two writers could commit theirs out of order, and a reader
    who had passed the higher id would never see the lower. The lock is held from drawing ids until
    the commit is visible, which makes the order of ids the order of commits.
    """
    if records:
        alerts.save(db, site_id, {record.alert.id: record.alert for record in records}.values())
        take(db, Lock.FEED)
        db.execute(insert(feed), [{"site": site, "body": record} for record in records])


def read(db: Connection, sites: Sequence[str] | None, after: int, limit: int) -> list[Entry]:
    query = select(feed.c.id, feed.c.site, feed.c.stored_at, cast(feed.c.body, Text))
    if sites is not None:
        query = query.where(feed.c.site.in_(sites))
    rows = db.execute(query.where(feed.c.id > after).order_by(feed.c.id).limit(limit))
    return [
        Entry(id_, site, stored_at, _DECODER.decode(body)) for id_, site, stored_at, body in rows
    ]
