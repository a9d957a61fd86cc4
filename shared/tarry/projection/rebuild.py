"""Derives a site's visits afresh from its log, a step at a time, between other writes."""

import msgspec
import numpy as np

from tarry.domain.legs import Track
from tarry.domain.samples import Stretches
from tarry.domain.sources import Source
from tarry.domain.times import Micros
from tarry.domain.visits import VisitKey
from tarry.projection import retention
from tarry.projection.events import project_events
from tarry.projection.tracking import project
from tarry.projection.writer import Write
from tarry.store import events, positions, tracks

POSITIONS_A_STEP = 50_000
EVENTS_A_STEP = 5000


class Bookmark(msgspec.Struct, frozen=True):
    """Sources are walked in order of id, and then zones."""

    source_id: int = 0
    zone_id: int = 0
    track_id: int | None = None
    time: Micros = 0
    tracks: int = 64
    """As many as fill a step: a compressed chunk has to sort all that are asked for."""
    kept: VisitKey | None = None
    """After a zone's events come its visits from before the cut."""


def step(write: Write, at: Bookmark) -> tuple[Bookmark, float] | None:
    """Do some more. Return where to go on and the share that is done, or None at the end."""
    write.rebuilding = True
    cameras = sorted(id_ for id_, each in write.memory.sources_by_id.items() if each.has_positions)
    if source_id := next((id_ for id_ in cameras if id_ >= at.source_id), None):
        start = at if source_id == at.source_id else Bookmark(source_id)
        bookmark, share = _step_positions(write, write.memory.sources_by_id[source_id], start)
        return bookmark, 0.9 * (cameras.index(source_id) + share) / len(cameras)
    zones = sorted(write.site.zones_by_id)
    for zone_id in (id_ for id_ in zones if id_ >= at.zone_id):
        start = at if zone_id == at.zone_id else Bookmark(at.source_id, zone_id)
        if further := _step_events(write, start) or _step_kept(write, start):
            return further, 0.9 + 0.1 * zones.index(zone_id) / len(zones)
    return None


def _step_positions(write: Write, source: Source, at: Bookmark) -> tuple[Bookmark, float]:
    first_id, count = tracks.id_range(source.id)[0], tracks.count(write.db, source.id)
    track_id = at.track_id or first_id
    if not count or track_id > first_id + count:
        return Bookmark(source.id + 1), 1.0
    stop_id, cut = track_id + at.tracks, write.site.cut
    samples = positions.walk(write.db, track_id, max(at.time, cut), stop_id, POSITIONS_A_STEP)
    filling = at.tracks * min(POSITIONS_A_STEP / (samples.size + 1), 8)
    if cut:
        if samples.size == POSITIONS_A_STEP and samples.track_id[-1] != track_id:
            # Too few of a track's first samples could not show that a kept visit goes on.
            stop_id = int(samples.track_id[-1])
            filling = stop_id - track_id
        samples = samples.take(np.flatnonzero((samples.time >= cut) & (samples.track_id < stop_id)))
    bookmark = Bookmark(
        source.id, track_id=stop_id, tracks=min(int(filling) or 1, POSITIONS_A_STEP)
    )
    if samples.size:
        stretches = Stretches.of_whole_tracks(samples)
        ids = samples.track_id[stretches.firsts].tolist()
        names = tracks.names(write.db, ids)
        owners = [Track(id_, names[id_], source) for id_ in ids]
        project(write, stretches, owners, late=[True] * len(ids), live=False)
    if samples.size == POSITIONS_A_STEP:
        # Go on from the last sample whose grace ran out within this step: all up to it is sure.
        times = samples.time[stretches.firsts[-1] :]
        sure = np.searchsorted(times, times[-1] - write.site.plan.longest_grace, "right") - 1
        resume = times[max(sure, 1 if len(ids) == 1 else 0)]
        bookmark = Bookmark(source.id, track_id=ids[-1], time=int(resume), tracks=len(ids))
    return bookmark, min(((bookmark.track_id or 0) - first_id) / count, 1)


def _step_kept(write: Write, at: Bookmark) -> Bookmark | None:
    kept = retention.reclass(write, at.zone_id, at.kept) if write.site.cut else None
    return Bookmark(at.source_id, at.zone_id, kept=kept) if kept else None


def _step_events(write: Write, at: Bookmark) -> Bookmark | None:
    if at.kept:
        return None
    track_id = at.track_id or tracks.id_range(tracks.badges(write.site.id))[0]
    badges = events.walk(write.db, at.zone_id, track_id, at.time, EVENTS_A_STEP)
    if not badges:
        return None
    horizons = events.horizons(write.db, badges)
    known = events.of_badges(write.db, badges, horizons)
    project_events(write, badges, horizons, known, live=False)
    return Bookmark(at.source_id, at.zone_id, badges[-1].track_id, badges[-1].last)
