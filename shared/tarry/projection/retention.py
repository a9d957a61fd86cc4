"""Keeps visits right on both sides of a site's cut, before which its positions are dropped.

What was derived before the cut stands. Only what comes after it is ever derived again.
"""

from collections.abc import Iterable, Sequence

import polars as pl
from msgspec.structs import replace

from tarry.domain.joins import JOIN_TIME
from tarry.domain.rejections import Rejection
from tarry.domain.sources import Source
from tarry.domain.times import FOREVER, Micros, to_datetime
from tarry.domain.visits import Visit, VisitKey, assemble, settle
from tarry.domain.zones import Zone
from tarry.projection.evidence import StoredEvidence
from tarry.projection.receipts import Receipt
from tarry.projection.writer import Write
from tarry.store import purging, retention, visits

VISITS_A_STEP = 2000


def unexpired(write: Write, source: Source, rows: pl.DataFrame, receipt: Receipt) -> pl.DataFrame:
    """Reject positions that are too old to be told from repeats, or to find their neighbours."""
    site = write.site
    earliest = site.settings.expired_before(write.now)
    if site.cut:
        earliest = max(earliest, site.cut + max(source.longest_pause, site.plan.longest_grace))
    if not earliest or not (expired := rows.get_column("time") < earliest).any():
        return rows
    since = to_datetime(earliest).isoformat()
    reason = f"time: it is past the site's retention, which takes positions from {since} on"
    receipt.rejected += [Rejection(row, reason) for row in rows.get_column("row").filter(expired)]
    return rows.filter(~expired)


def clear(write: Write, zone: Zone) -> None:
    """Remove the zone's visits as far as a rebuild can derive them again."""
    where = "zone_id = %(zone)s::int AND start >= %(cut)s"
    cut = to_datetime(write.site.cut)
    purging.remove_visits(write.db, write.site.id, where, zone=zone.id, cut=cut)
    write.forget()
    trim(write, zone)


def trim(write: Write, zone: Zone) -> None:
    """End the zone's visits that straddle the cut at their first kept sample.

    Left whole, one would be replaced whole by whatever new settings make of its kept part. Now the
    rebuild carries it on if its track is still inside there, and otherwise leaves it.
    """
    cut, trimmed = write.site.cut, []
    for visit in visits.in_zones(write.db, [(zone.id, cut, cut)]) if cut else ():
        if visit.kind == "track" and visit.start < cut <= visit.legs[-1].last:
            *legs, leg = (leg for leg in visit.legs if leg.start < cut)
            if leg.last >= cut:
                kept = retention.first_position(write.db, leg.track_id, cut, leg.last)
                leg = replace(leg, last=cut - 1, next=kept, held=kept)
                leg = replace(leg, vanished=None, ended=False, successor=None)
            shorter = assemble(zone.id, visit.source_id, "track", (*legs, leg), visit.class_)
            trimmed.append(settle(shorter, zone, 0, FOREVER))
    if trimmed:
        visits.save(write.db, write.site.id, trimmed, ())
        write.forget()


def reclass(write: Write, zone_id: int, after: VisitKey | None) -> VisitKey | None:
    """Apply the roster to some more visits from before the cut. Return where to go on."""
    site = write.site
    found = visits.page(write.db, [zone_id], (0, site.cut), None, after, VISITS_A_STEP)
    for visit in found:
        class_ = site.class_of(visit.legs[0].track, visit.legs[0].class_)
        if class_ != visit.class_:
            write.ledger.put(visit, replace(visit, class_=class_), live=False)
    return found[-1].key if len(found) == VISITS_A_STEP else None


def sealed_before(cut: Micros, sources: Iterable[Source]) -> Micros:
    """A visit that ends before this cannot be joined by any that is derived after the cut."""
    return cut - max([JOIN_TIME, *(source.track_timeout for source in sources)])


def strip(write: Write, found: Sequence[Visit], before: Micros) -> None:
    """Take from the visits that end before then what only served to join them: places and renames.

    This goes past the ledger, as no rule has anything to review.
    """
    stripped = []
    for visit in found:
        legs = tuple(
            replace(leg, appeared=None, vanished=None, successor=None) for leg in visit.legs
        )
        if visit.until < before and legs != visit.legs:
            stripped.append(replace(visit, legs=legs))
    if stripped:
        visits.save(write.db, write.site.id, stripped, ())
    if any(visit.open for visit in stripped):
        write.forget()  # Or the process that ends it would store it as it was.


class KeptEvidence(StoredEvidence):
    """With no sample left to date it, a stay passes its limit at the first instant that it can."""

    def first_inside(self, visit: Visit, after: Micros) -> Micros:
        return after + 1 if after < self.site.cut else super().first_inside(visit, after)
