"""All of a site's visits as one file."""

from collections.abc import Iterator, Sequence

from fastapi import Response

from tarry.domain.sites import Site
from tarry.domain.times import MINUTE, Span
from tarry.domain.visits import Visit
from tarry.projection.writer import Writer
from tarry.store import sources, visits
from tarry.store.database import as_json
from tarry.web.exports import BATCH, FLAG, NUMBER, TEXT, TIME, Rows, csv_file

_COLUMNS = {
    "zone": TEXT,
    "source": TEXT,
    "track": TEXT,
    "tracks": TEXT,
    "class": TEXT,
    "start": TIME,
    "end": TIME,
    "duration": NUMBER,
    "lost": FLAG,
}


def as_csv(
    writer: Writer, site: Site, zone: str | None, span: Span, class_: str | None
) -> Response:
    zone_ids = [site.zone(zone).id] if zone else list(site.zones_by_id)
    batches = (_rows(writer, site, each) for each in _batches(writer, zone_ids, span, class_))
    return csv_file(f"{site.name}-visits", _COLUMNS, batches)


def _batches(
    writer: Writer, zone_ids: list[int], span: Span, class_: str | None
) -> Iterator[list[Visit]]:
    """A page reads a whole batch from each zone, so each span is sized to hold about one in all."""
    (start, end), after, width = span, None, MINUTE
    while start < end:
        stop = min(start + width, end)
        with writer.engine.begin() as db:
            found = visits.page(db, zone_ids, (start, stop), class_, after, BATCH)
        if len(found) == BATCH:
            width = max(found[-1].start - found[0].start, 1)
            start, after = found[-1].start, found[-1].key
        else:
            width = width * BATCH // max(len(found), BATCH // 4) + 1
            start, after = stop, None
        if found:
            yield found


def _rows(writer: Writer, site: Site, found: Sequence[Visit]) -> Rows:
    with writer.engine.begin() as db:  # Each time, since a source may have begun meanwhile.
        source_names = {each.id: name for name, each in sources.load(db, site.id).items()}
    zone_names = {id_: zone.name for id_, zone in site.zones_by_id.items()}
    return [
        (
            zone_names[visit.zone_id],
            source_names[visit.source_id],
            visit.legs[0].track or None,
            as_json([leg.track for leg in visit.legs if leg.track]),
            visit.class_,
            visit.start,
            None if visit.open else visit.until,
            visit.seconds if visit.timed else None,
            visit.lost,
        )
        for visit in found
    ]
