"""The simulated office's visits, made by the code that ingestion uses."""

import numpy as np
import polars as pl

from tarry.domain.joins import chain
from tarry.domain.legs import Track, fold
from tarry.domain.plan import Plan
from tarry.domain.samples import Samples, Stretches
from tarry.domain.sources import Source, SourceSettings
from tarry.domain.stays import ZoneEvent, fold_stays
from tarry.domain.times import FOREVER
from tarry.domain.visits import Visit, assemble, settle
from tarry.domain.zones import Zone, ZoneSettings
from tarry.simulator import Office

_SOURCE = Source(1, "simulator", SourceSettings())


def visits_by_zone(office: Office) -> dict[str, list[Visit]]:
    zones = [
        Zone(number, name, 1, ZoneSettings.model_validate(body))
        for number, (name, body) in enumerate(office.zones.items())
    ]
    positions = pl.concat(day.positions for day in office.days)
    events = pl.concat(day.events for day in office.days)
    return _tracked(positions, [zone for zone in zones if zone.settings.has_shape]) | {
        zone.name: _swiped(events.filter(zone=zone.name), zone)
        for zone in zones
        if not zone.settings.has_shape
    }


def _tracked(positions: pl.DataFrame, zones: list[Zone]) -> dict[str, list[Visit]]:
    rows = positions.with_columns(pl.col("track", "time").cast(pl.Int64)).sort("track", "time")
    track, time, x, y = (rows[name].to_numpy() for name in ("track", "time", "x", "y"))
    unknown, live = np.full(rows.height, np.nan), np.zeros(rows.height, np.bool_)
    stretches = Stretches.of_whole_tracks(Samples(track, time, x, y, unknown, live, rows["class"]))
    tracks = [Track(id, str(id), _SOURCE) for id in track[stretches.firsts].tolist()]
    folded = fold(stretches, tracks, Plan(zones, y_down=False)).values()
    visits = {}
    for zone in zones:
        legs = [leg for by_zone in folded for leg in by_zone.get(zone.id, [])]
        visits[zone.name] = [
            _ended(assemble(zone.id, _SOURCE.id, "track", joined, joined[0].class_), zone)
            for joined in chain([], legs, [(0, FOREVER)])
        ]
    return visits


def _swiped(events: pl.DataFrame, zone: Zone) -> list[Visit]:
    visits = []
    by_badge = events.with_columns(pl.col("time").cast(pl.Int64)).partition_by("track")
    for number, rows in enumerate(by_badge):
        own = [
            ZoneEvent(zone.id, number, badge, time, type, _SOURCE.id)
            for badge, time, type in rows.select("track", "time", "type").iter_rows()
        ]
        touches = [event.leg() for event in own if event.type == "touch"]
        stays = [stay.leg for stay in fold_stays(None, own, zone.max_stay)]
        visits += [assemble(zone.id, _SOURCE.id, "touch", (leg,), None) for leg in touches]
        visits += [assemble(zone.id, _SOURCE.id, "stay", (leg,), None) for leg in stays]
    return [_ended(visit, zone) for visit in visits]


def _ended(visit: Visit, zone: Zone) -> Visit:
    return settle(visit, zone, _SOURCE.track_timeout, FOREVER)
