"""A source that has declared a heartbeat falls silent, and comes back."""

from uuid import uuid4

from msgspec.structs import replace
from sqlalchemy import Connection

from tarry.domain.alerts import Alert, Record
from tarry.domain.incidents import Finding
from tarry.domain.sources import Source
from tarry.domain.times import SECOND, Micros, spoken
from tarry.store import alerts, outages

RULE = ":silent-source"


def miss(db: Connection, source: Source) -> Record:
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
    return Record("opened", alert)


def hear(db: Connection, source: Source, now: Micros, why: str) -> list[Record]:
    source.heard = now
    if not source.silent:
        return []
    source.silent = False
    return [
        Record("closed", replace(alert, status="closed", comment=why))
        for alert in alerts.get(db, outages.end(db, source.id, now)).values()
        if alert.status != "closed"
    ]
