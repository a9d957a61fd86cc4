"""Bounds on what posting can make a site hold."""

from collections.abc import Mapping

import polars as pl
from sqlalchemy import Connection

from tarry.domain.errors import TooLarge
from tarry.domain.limits import MAX_LIVE_TRACKS, MAX_SOURCES
from tarry.domain.sources import Source
from tarry.projection.memory import Memory
from tarry.store import visits


def check_new_source(sources: Mapping[str, Source]) -> None:
    """Each write looks at every source's clock."""
    if len(sources) >= MAX_SOURCES and sum(not s.deleted for s in sources.values()) >= MAX_SOURCES:
        raise TooLarge(f"source: a site can have {MAX_SOURCES:,}. Delete those that are not used.")


def check_live_tracks(db: Connection, memory: Memory, source: Source, rows: pl.DataFrame) -> None:
    """Refuse live positions that bring more tracks than there is room for. Not for history.

    Tracks that are already known go on. Those that end within the rows take no room, so a backlog
    of any length gets in. Nor do those outside all zones, which memory is free to forget.
    """
    if len(memory.tracks) + rows.height <= MAX_LIVE_TRACKS:
        return
    time = pl.col("time")
    lasting = rows.filter(time >= time.max() - source.track_timeout).get_column("track").unique()
    arriving = sum((source.id, name) not in memory.tracks for name in lasting)
    if not arriving or len(memory.tracks) + arriving <= MAX_LIVE_TRACKS:
        return
    inside = visits.tracks_inside(db, memory.sources_by_id)
    if inside + arriving > MAX_LIVE_TRACKS:
        raise TooLarge(
            f"track: a site can have {MAX_LIVE_TRACKS:,} live tracks, and these rows would make "
            f"{inside + arriving:,}. Check that a track keeps its id from one position to the next."
        )
