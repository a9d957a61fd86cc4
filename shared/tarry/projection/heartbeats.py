"""A source that has declared a heartbeat falls silent, and comes back."""

from collections.abc import Iterable
from uuid import uuid4

from msgspec.structs import replace
from sqlalchemy import Connection

from tarry.domain.alerts import Alert, Record
from tarry.domain.incidents import Finding
from tarry.domain.sources import Source
from tarry.domain.times import FOREVER, SECOND, Micros, spoken
from tarry.store import alerts, outages, silences

RULE = ":silent-source"

_MANY = 100_000


def miss(db: Connection, site_id: int, source: Source, now: Micros) -> list[Record]:
    time, heartbeat = source.silent_from, source.settings.heartbeat
    assert time is not None
    assert heartbeat is not None
    seconds = (time - source.heard) / SECOND
    finding = Finding(
        time=time,
        severity="high",
        message=(
            f"Source {source.name} has been silent for {spoken(seconds)}; "
            f"it should post every {spoken(heartbeat)}."
        ),
        rule=RULE,
        rules=(RULE,),
        source=source.name,
        value=seconds,
        threshold=heartbeat,
    )
    alert = Alert(str(uuid4()), finding)
    source.silent = True
    outages.begin(db, source.id, source.heard, alert.id)
    if _is_silenced(db, site_id, now):
        alerts.save(db, site_id, [replace(alert, status="silenced")])
        return []
    return [Record("opened", alert)]


def unsilence(db: Connection, site_id: int, sources: Iterable[Source], now: Micros) -> list[Record]:
    """A source that is still silent when its silence ends is raised after all."""
    silent = [source for source in sources if source.silent]
    if not silent or _is_silenced(db, site_id, now):
        return []
    return [
        Record("opened", replace(alert, status="open"))
        for source in silent
        for alert in alerts.page(
            db, site_id, alerts.Filter((source.heard, FOREVER), None, RULE, "silenced"), None, _MANY
        )
        if alert.finding.source == source.name
    ]


def _is_silenced(db: Connection, site_id: int, now: Micros) -> bool:
    return any(each.covers_all_of(RULE, now) for each in silences.ending_after(db, site_id, now))


def hear(db: Connection, source: Source, now: Micros, why: str) -> list[Record]:
    source.heard = now
    if not source.silent:
        return []
    source.silent = False
    return [
        Record("closed", replace(alert, status="closed", comment=why))
        for alert in alerts.get(db, outages.end(db, source.id, now)).values()
        if alert.status not in ("closed", "silenced")
    ]
