"""The times for which a source with a heartbeat was silent."""

from sqlalchemy import Connection, insert, update

from tarry.domain.times import FOREVER, Micros, Span, to_datetime
from tarry.store.database import run
from tarry.store.tables import outages


def begin(db: Connection, source_id: int, start: Micros, alert_id: str) -> None:
    db.execute(insert(outages).values(source_id=source_id, start=start, alert_id=alert_id))


def end(db: Connection, source_id: int, now: Micros) -> list[str]:
    """Return the id of the outage's alert."""
    current = update(outages).where(outages.c.source_id == source_id, outages.c.end.is_(None))
    return list(db.scalars(current.values(end=now).returning(outages.c.alert_id)))


def of_zone(db: Connection, zone_id: int, span: Span) -> list[Span]:
    """Those in the span of any source that saw a visit to the zone in it."""
    sql = """
        SELECT micros(start), micros("end") FROM outages
        WHERE start < %(end)s AND ("end" IS NULL OR "end" > %(start)s)
          AND source_id IN (
              SELECT source_id FROM visits
              WHERE zone_id = %(zone)s::int AND start >= %(start)s AND start < %(end)s)
    """
    rows = run(db, sql, zone=zone_id, start=to_datetime(span[0]), end=to_datetime(span[1]))
    return [(start, end or FOREVER) for start, end in rows]
