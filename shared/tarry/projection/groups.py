"""Groups of zones, in which a badge leaves one zone by entering another.

No exit is stored for that, since a late entry would prove it wrong. It is looked up in the log
whenever a stay is derived.
"""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from tarry.domain.sites import Site
from tarry.domain.stays import ZoneEvent
from tarry.domain.times import Micros
from tarry.store import events
from tarry.store.events import Badge


def left_behind(db: Connection, site: Site, new: Iterable[ZoneEvent]) -> list[Badge]:
    """Where each badge may have had a stay that one of its new entries ends."""
    entries: dict[str, dict[int, list[Micros]]] = defaultdict(lambda: defaultdict(list))
    for event in new:
        if event.type == "enter" and (group := site.zones_by_id[event.zone_id].settings.group):
            entries[group][event.track_id].append(event.time)
    return [
        badge
        for group, by_track in entries.items()
        for badge in events.entered(
            db,
            site.groups[group],
            [(track_id, min(times), max(times)) for track_id, times in by_track.items()],
        )
    ]


def departures(
    db: Connection, site: Site, starts: Iterable[tuple[int, int, Micros]]
) -> dict[tuple[int, int], list[Micros]]:
    """By zone and badge: when, after each start of a stay, it next entered another of the group."""
    by_group = defaultdict(list)
    for start in starts:
        if group := site.zones_by_id[start[0]].settings.group:
            by_group[group].append(start)
    found = defaultdict(list)
    for group, each in by_group.items():
        for zone_id, track_id, time in events.next_entries(db, site.groups[group], each):
            found[zone_id, track_id].append(time)
    return found
