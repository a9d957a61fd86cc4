"""What one write does to a site's movement rules: strange moments, and the sums of windows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tarry.domain.movement.model import Observed
from tarry.domain.movement.steps import remembered_from
from tarry.domain.movement.tracks import Strange
from tarry.domain.rules.movement import Movement, TrackNews
from tarry.domain.samples import Ints, Samples, Stretches
from tarry.domain.scenes import WHOLE_SITE, Scene, Sums
from tarry.domain.sources import Source
from tarry.domain.tails import REACH, Numbered, Pieces, in_order, new_moments
from tarry.domain.times import Micros, Span, merge_spans
from tarry.projection.ledger import Ledger
from tarry.projection.memory import Memory
from tarry.projection.review import Revised
from tarry.projection.scene_evidence import StoredScenes
from tarry.store import scene_windows, tracks, trails
from tarry.store.scene_windows import Key, Tally


class Arrival(NamedTuple):
    pieces: Pieces
    fetched: Numbered | None
    """What the log held around the pieces that do not just go on."""


@dataclass(slots=True)
class _Added:
    sums: Sums = b""
    sources: set[int] = field(default_factory=set)
    live: bool = False


class Movements:
    """Used only in a site that has a trained movement rule."""

    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory, self._site = ledger, memory, memory.site
        self._evidence = StoredScenes(ledger.db, memory.site, memory.sources_by_id)
        self._tracks: dict[tuple[str, int], list[TrackNews]] = defaultdict(list)
        self._added: dict[Key, _Added] = defaultdict(_Added)
        self._live = False

    def recall(self, accepted: Samples, merged: Stretches, born: Sequence[int]) -> Arrival | None:
        """Call it before the samples are added to the log, which must show what they displace."""
        new = new_moments(accepted, merged)
        if not new.size:
            return None
        pieces = self._memory.tails.cut(new, born)
        if pieces.goes_on.all():
            return Arrival(pieces, None)
        asked = np.flatnonzero(~pieces.goes_on)
        columns = (each[asked].tolist() for each in (pieces.track_id, pieces.first, pieces.last))
        questions = [
            (id_, remembered_from(first), last + REACH)
            for id_, first, last in zip(*columns, strict=True)
        ]
        self._ledger.await_log()
        samples, answers = trails.moments(self._ledger.db, questions)
        return Arrival(pieces, Numbered(samples, asked[answers]))

    def observe(self, arrival: Arrival, live: bool) -> None:
        memory, (pieces, fetched) = self._memory, arrival
        self._live |= live
        parts = [Numbered(pieces.moments, pieces.piece), memory.tails.before(pieces)]
        after = in_order(*parts, *([fetched] if fetched else []))
        before = in_order(fetched) if fetched else None
        until = pieces.last + np.where(pieces.goes_on, 1, REACH)
        firsts: dict[int, Micros] = {}
        for id_, first in zip(pieces.track_id.tolist(), pieces.first.tolist(), strict=True):
            source_id = tracks.scope_of(id_)
            firsts[source_id] = min(first, firsts.get(source_id, first))

        for detector, scene in self._scenes():
            if scene.id != WHOLE_SITE and scene.id not in firsts:
                continue
            strange: list[dict[int, list[Strange]]] = []
            for sign, seen in ((1, after), (-1, before)):
                observed, piece, first_row = _observe(scene, seen, pieces.first)
                strange.append(defaultdict(list))
                for moment in observed.strange:
                    moment = moment._replace(row=moment.row + first_row)
                    strange[-1][int(piece[moment.stretch])].append(moment)
                for start, more in observed.windows:
                    added = self._added[Key(detector.name, scene.id, start)]
                    added.sums, added.live = scene.add(added.sums, sign * more), added.live or live
                    added.sources.update(self._adding(scene, start, firsts))

            news, (now, then) = self._tracks[detector.name, scene.id], strange
            news[:] = [each._replace(strange=None) for each in news]  # They may be out of date.
            for index in now.keys() | then.keys():
                if _outline(now[index]) != _outline(then[index]):
                    history = after[0].samples.history
                    raising = [each.time for each in now[index] if live and not history[each.row]]
                    span = (int(pieces.first[index]), int(until[index]))
                    news.append(TrackNews(int(pieces.track_id[index]), span, now[index], raising))

        at_end = pieces.goes_on.copy()
        for index in np.flatnonzero(~at_end).tolist():
            at_end[index] = memory.tracks_by_id[int(pieces.track_id[index])].newest < until[index]
        memory.tails.renew(pieces, after[0], at_end)
        memory.tails.tidy(lambda id_: memory.sources_by_id[tracks.scope_of(id_)].newest or 0)

    def _adding(self, scene: Scene, start: Micros, firsts: dict[int, Micros]) -> Iterator[int]:
        """Of the sources that have posted, those that have a part in the window."""
        end = scene.window(start).end
        for source_id, first in firsts.items():
            newest = self._memory.sources_by_id[source_id].newest or 0
            if scene.id in (WHOLE_SITE, source_id) and first < end and newest >= start:
                yield source_id

    def _scenes(self) -> Iterator[tuple[Movement, Scene]]:
        for detector in self._site.movement.values():
            for scene in detector.scenes.values():
                yield detector, scene

    def _scene(self, key: Key) -> Scene | None:
        detector = self._site.movement.get(key.rule)
        return detector.scenes.get(key.scene) if detector else None

    def settle(self) -> tuple[list[Revised], list[Source]]:
        """Store the sums, and judge what can be. Also return the sources with a new deadline."""
        self._ledger.await_log()
        tallies = self._add_up()
        changed = {key: tallies[key] for key in self._added if key in tallies}
        closed: dict[tuple[str, int], list[Span]] = defaultdict(list)
        imported: dict[tuple[str, int], list[Span]] = defaultdict(list)
        expecting = []
        for key in tallies.keys() | self._added.keys():
            if not (scene := self._scene(key)):
                continue
            tally, (start, end, *_) = tallies.get(key), scene.window(key.start)
            if tally is None or not tally.waiting:
                imported[key[:2]].append((start, end))
                continue
            sources = (self._memory.sources_by_id[id_] for id_ in tally.sources)
            behind = [source for source in sources if source.clock < end]
            for source in behind:
                if source.due is None or source.due >= end:
                    source.expect(end - 1)
                    expecting.append(source)
            if not behind:
                tally.waiting, changed[key] = False, tally
                closed[key[:2]].append((start, end))
        if changed:
            scene_windows.save(self._ledger.db, self._site.id, changed)
        self._memory.tallies = {key: tally for key, tally in tallies.items() if tally.waiting}

        revised = []
        for detector, scene in self._scenes():
            where = (detector.name, scene.id)
            if news := self._tracks.get(where):
                found = detector.review_tracks(scene, news, self._evidence)
                revised += [Revised(detector, each, self._live) for each in found]
            if where in closed or where in imported:
                found = detector.review_windows(
                    scene, closed[where], imported[where], self._evidence
                )
                revised += [Revised(detector, each, bool(closed[where])) for each in found]
        return revised, expecting

    def _add_up(self) -> dict[Key, Tally]:
        """The windows that are waiting, and those that this write adds to and are kept."""
        db, site, tallies = self._ledger.db, self._site, self._memory.tallies
        if tallies is None:
            tallies = scene_windows.waiting(db, site.id)
        if unknown := self._added.keys() - tallies.keys():
            tallies |= scene_windows.get(db, site.id, unknown)
        unsummed: dict[tuple[str, int], list[Span]] = defaultdict(list)
        for key, added in self._added.items():
            is_new = key.start > site.summed_after
            if not (key in tallies or is_new or added.live):
                continue
            scene = site.movement[key.rule].scenes[key.scene]
            tally = tallies.setdefault(key, Tally(b"" if is_new else None))
            tally.sources |= added.sources
            tally.waiting |= added.live
            if tally.sums is None:
                unsummed[key[:2]].append(scene.window(key.start)[:2])
            else:
                tally.sums = scene.add(tally.sums, scene.unpack(added.sums))
        for (rule, scene_id), spans in unsummed.items():
            sums: dict[Micros, Sums] = {}
            for span in merge_spans(spans):
                sums |= self._evidence.replay(site.movement[rule].scenes[scene_id], span)[1]
            for start, _ in spans:
                tallies[Key(rule, scene_id, start)].sums = sums.get(start, b"")
        return tallies


def _observe(
    scene: Scene, seen: tuple[Stretches, Ints] | None, since: Ints
) -> tuple[Observed, Ints, int]:
    """Observe the scene's own stretches. Also return their pieces, and their first row."""
    if seen is None:
        return Observed([], ()), since[:0], 0
    (stretches, piece), first = seen, 0
    if scene.id != WHOLE_SITE:
        first, stop = stretches.samples.track_id.searchsorted(tracks.id_range(scene.id)).tolist()
        own = slice(*stretches.firsts.searchsorted([first, stop]))
        samples = stretches.samples.take(np.arange(first, stop))
        stretches, piece = Stretches(samples, stretches.firsts[own] - first), piece[own]
    observed = scene.model.observe(stretches, since[piece]) if len(piece) else Observed([], ())
    return observed, piece, first


def _outline(strange: Sequence[Strange]) -> list[tuple[object, ...]]:
    return [(each.time, each.score, each.reason, each.kind) for each in strange]
