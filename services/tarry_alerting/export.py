"""All of a site's alerts as one file."""

from collections.abc import Iterator
from operator import attrgetter

from fastapi import Response

from tarry.domain.sites import Site
from tarry.projection.writer import Writer
from tarry.store import alerts
from tarry.store.database import as_json
from tarry.web.exports import BATCH, COUNT, FLAG, NUMBER, TEXT, TIME, Rows, csv_file

_OF_FINDING = {
    "time": TIME,
    "severity": TEXT,
    "zone": TEXT,
    "source": TEXT,
    "rule": TEXT,
    "track": TEXT,
    "value": NUMBER,
    "threshold": NUMBER,
    "peak": NUMBER,
    "rarity_days": NUMBER,
    "reason": TEXT,
    "count": COUNT,
    "message": TEXT,
}
_COLUMNS = {
    "alert_id": TEXT,
    "site": TEXT,
    **_OF_FINDING,
    "rules": TEXT,
    "tracks": TEXT,
    "status": TEXT,
    "verdict": FLAG,
    "comment": TEXT,
    "test": FLAG,
}


def as_csv(writer: Writer, site: Site, wanted: alerts.Filter) -> Response:
    return csv_file(f"{site.name}-alerts", _COLUMNS, _batches(writer, site, wanted))


def _batches(writer: Writer, site: Site, wanted: alerts.Filter) -> Iterator[Rows]:
    after, of_finding = None, attrgetter(*_OF_FINDING)
    while True:
        with writer.engine.begin() as db:
            found = alerts.page(db, site.id, wanted, after, BATCH)
        yield [
            (
                alert.id,
                site.name,
                *of_finding(alert.finding),
                as_json(alert.finding.rules),
                as_json(alert.finding.tracks),
                alert.status,
                alert.verdict,
                alert.comment,
                alert.is_test,
            )
            for alert in found
        ]
        if len(found) < BATCH:
            return
        after = (found[-1].finding.time, found[-1].id)
