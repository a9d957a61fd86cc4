"""Answers a movement rule's questions from the database."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext

from sqlalchemy import Connection

from tarry.domain.episodes import Episode
from tarry.domain.movement.steps import remembered_from
from tarry.domain.movement.tracks import Strange
from tarry.domain.samples import Samples
from tarry.domain.scenes import Scene, Sums, cameras_of
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.times import SECOND, Micros, Span
from tarry.store import episodes, scene_windows, tracks, trails

_FIRST_PART, _LARGEST_PART = 16, 256
"""In windows. Each part is a query, and the caller may want little."""


class StoredScenes:
    def __init__(self, db: Connection, site: Site, sources: Mapping[int, Source]) -> None:
        self._db, self._site, self._sources = db, site, sources
        self.moments_read = 0

    def active_parts(self, scene: Scene, span: Span) -> Iterator[Span]:
        """Spans of whole windows that cover the span, but for times when the site had no event."""
        (start, end), windows = span, _FIRST_PART
        while (first := trails.next_activity(self._db, self._site.id, start)) and first < end:
            length = windows * scene.model.grid.width_s * SECOND
            part = scene.whole_windows((first, min(first + length, end)))
            yield part
            start, windows = part[1], min(2 * windows, _LARGEST_PART)

    def replay(self, scene: Scene, span: Span) -> tuple[list[Strange], dict[Micros, Sums]]:
        strange: list[Strange] = []
        sums: dict[Micros, Sums] = {}
        for camera in cameras_of(scene.id, self._sources.values()):
            if (camera.oldest or 0) >= span[1] or (camera.newest or 0) < span[0]:
                continue
            for observed in scene.watch(self._read(tracks.id_range(camera.id), span), span[0]):
                strange += observed.strange
                for start, more in observed.windows:
                    sums[start] = scene.add(sums.get(start, b""), more)
        return strange, sums

    def clock(self, scene: Scene) -> Micros:
        return max((each.clock for each in cameras_of(scene.id, self._sources.values())), default=0)

    def strange(self, scene: Scene, track_id: int, span: Span) -> list[Strange]:
        chunks = self._read((track_id, track_id + 1), span)
        return [moment for each in scene.watch(chunks, span[0]) for moment in each.strange]

    def _read(self, ids: trails.Ids, span: Span) -> Iterator[Samples]:
        remembered = (remembered_from(span[0]), span[1])
        for chunk in trails.chunks(lambda: nullcontext(self._db), ids, remembered, True):
            self.moments_read += chunk.size
            yield chunk

    def sums(self, rule: str, scene: Scene, span: Span) -> dict[Micros, Sums]:
        start, end = scene.whole_windows(span)
        found = scene_windows.sums(self._db, self._site.id, rule, scene.id, (start, end))
        earlier = scene.model.grid.stepping_through(start, min(end, self._site.summed_after + 1))
        if missing := [each for each in earlier if each.start >= start and each.start not in found]:
            found |= self.replay(scene, (missing[0].start, missing[-1].end))[1]
        return {start: sums for start, sums in found.items() if sums}

    def tracks(self, ids: Iterable[int]) -> dict[int, tuple[str, str]]:
        names = tracks.names(self._db, list(ids))
        return {
            id_: (name, self._sources[tracks.scope_of(id_)].name) for id_, name in names.items()
        }

    def episodes(self, rule: str, span: Span) -> list[Episode]:
        return [
            each for each in episodes.of_site(self._db, self._site.id, span) if each.rule == rule
        ]
