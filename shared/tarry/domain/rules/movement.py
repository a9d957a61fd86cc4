"""The rule of Dotti et al.: a track, or a window of a whole scene, is unlike what was learned."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, Protocol, get_args

from msgspec.structs import replace
from pydantic import Field

from tarry.domain.episodes import Episode, Severity, Versions
from tarry.domain.errors import Invalid, NotFound
from tarry.domain.movement.settings import MovementSettings
from tarry.domain.movement.tracks import Strange
from tarry.domain.rules.detector import BaseDetector, Evidence, Revision
from tarry.domain.rules.thresholds import severity_by_rarity
from tarry.domain.scenes import Scene, Scenes, Sums
from tarry.domain.times import SECOND, Micros, Span, merge_spans
from tarry.domain.zones import Zone

TRACK_GAP = 30 * SECOND
"""A track's strange moments that are closer than this are one episode."""


class MovementRule(MovementSettings):
    """Movement anywhere in the scene is unlike what training has found usual."""

    kind: Literal["movement"]
    severity: Severity = Field(
        "medium", description="Of windows like an abnormal cluster's. Others go by rarity."
    )

    @property
    def zone_names(self) -> tuple[str, ...]:
        return ()

    def check(self, zones: Mapping[str, Zone]) -> None:
        """It can fire in any site."""


class SceneEvidence(Protocol):
    """What the rule may ask about a site. Spans leave out their end."""

    def replay(self, scene: Scene, span: Span) -> tuple[list[Strange], dict[Micros, Sums]]:
        """All that the log holds of a span of whole windows."""

    def clock(self, scene: Scene) -> Micros:
        """That of its source which is furthest on."""

    def strange(self, scene: Scene, track_id: int, span: Span) -> list[Strange]: ...

    def sums(self, rule: str, scene: Scene, span: Span) -> dict[Micros, Sums]:
        """By start, those of the span's windows that have activity."""

    def tracks(self, ids: set[int]) -> dict[int, tuple[str, str]]:
        """The name of each, and that of its source."""

    def episodes(self, rule: str, span: Span) -> list[Episode]: ...


class TrackNews(NamedTuple):
    """A time in which a track's strange moments have changed."""

    track_id: int
    span: Span
    strange: list[Strange] | None
    """All that it now has in that time, if they are at hand."""
    live: list[Micros]
    """Those that may raise an alert."""


class Movement(BaseDetector):
    moves_freely = True

    def __init__(
        self, rule: MovementRule, name: str, version: int, model: int, scenes: Scenes
    ) -> None:
        super().__init__(name, Versions(rule=version, model=model))
        self.model, self.scenes, self._severity = model, scenes.by_id, rule.severity

    def scene(self, source: str | None) -> Scene:
        """The one that a source belongs to, or the only one."""
        found = [s for s in self.scenes.values() if source is None or s.source in (None, source)]
        if not found:
            raise NotFound(f"Rule {self.name} has no model of a source {source!r}.")
        if len(found) > 1:
            raise Invalid("source: it is needed, because each camera in pixels has its own model.")
        return found[0]

    def review_tracks(
        self, scene: Scene, news: Sequence[TrackNews], evidence: SceneEvidence
    ) -> Iterator[Revision]:
        by_track = defaultdict(list)
        for each in news:
            by_track[each.track_id].append(each)
        stored = defaultdict(list)
        for episode in self._stored([each.span for each in news], TRACK_GAP, evidence):
            stored[episode.subject].append(episode)
        names = evidence.tracks(set(by_track))

        def look(track_id: int, span: Span) -> list[Episode]:
            at_hand = next((each.strange for each in by_track[track_id] if each.span == span), None)
            found = evidence.strange(scene, track_id, span) if at_hand is None else at_hand
            return self._of_moments(found, names)

        for track_id, own in by_track.items():
            spans, live = [each.span for each in own], [time for each in own for time in each.live]
            yield from self._revise(
                spans, stored[track_id,], TRACK_GAP, partial(look, track_id), live
            )

    def review_windows(
        self,
        scene: Scene,
        closed: Sequence[Span],
        imported: Sequence[Span],
        evidence: SceneEvidence,
    ) -> Iterator[Revision]:
        """`closed` are windows with live data. History, in `imported`, can only disprove."""
        stored = [
            episode
            for episode in self._stored([*closed, *imported], 1, evidence)
            if not episode.subject and episode.source == scene.source
        ]
        doubted = [span for span in imported if any(_meets([span], each) for each in stored)]

        def look(span: Span) -> list[Episode]:
            return self._of_windows(scene, evidence.sums(self.name, scene, span))

        yield from self._revise([*closed, *doubted], stored, 0, look, [span[0] for span in closed])

    def _stored(self, spans: Sequence[Span], gap: Micros, evidence: SceneEvidence) -> list[Episode]:
        first, last = min(span[0] for span in spans), max(span[1] for span in spans)
        return evidence.episodes(self.name, (first - gap - 1, last + gap))

    def _revise(
        self,
        changed: Sequence[Span],
        stored: Sequence[Episode],
        gap: Micros,
        look: Callable[[Span], list[Episode]],
        live: Sequence[Micros],
    ) -> Iterator[Revision]:
        """Only an episode that a change falls within is worked out again. Others just grow."""
        for whole in merge_spans([*changed, *map(_extent, stored)], gap):
            if spans := [span for span in changed if whole[0] <= span[0] < whole[1]]:
                near = [episode for episode in stored if _meets([whole], episode)]
                doubted = [e for e in near if e.versions == self.versions and _meets(spans, e)]
                found = [episode for episode in near if episode not in doubted]
                for span in merge_spans([*spans, *map(_extent, doubted)]):
                    found += look(span)
                yield Revision(near, join(found), partial(_holds_any, live))

    def scan(self, scene: Scene, span: Span, evidence: SceneEvidence) -> list[Episode]:
        """The episodes in a span of whole windows, cut off at its ends."""
        (strange, sums), clock = evidence.replay(scene, span), evidence.clock(scene)
        closed = {start: each for start, each in sums.items() if scene.window(start).end <= clock}
        names = evidence.tracks({moment.track_id for moment in strange})
        return self._of_moments(strange, names) + self._of_windows(scene, closed)

    def still_holds(self, episode: Episode, evidence: Evidence) -> bool:
        return episode.versions != self.versions

    def _of_moments(
        self, strange: Iterable[Strange], names: Mapping[int, tuple[str, str]]
    ) -> list[Episode]:
        return join(self._of_moment(moment, *names[moment.track_id]) for moment in strange)

    def _of_moment(self, moment: Strange, track: str, source: str) -> Episode:
        return Episode(
            **self.stamp,
            subject=(moment.track_id,),
            source=source,
            tracks=(track,),
            start=moment.time,
            end=moment.time + 1,
            time=moment.time,
            value=round(moment.score, 6),
            threshold=1,
            peak=round(moment.score, 6),
            rarity_days=float(f"{moment.rarity_days:.3g}"),
            severity=severity_by_rarity(moment.rarity_days),
            message=f"Track {track}: {moment.sentence}",
            reason=moment.reason,
            place=(moment.x, moment.y),
        )

    def _of_windows(self, scene: Scene, sums: Mapping[Micros, Sums]) -> list[Episode]:
        found = (self._of_window(scene, start, each) for start, each in sums.items() if each)
        return join(episode for episode in found if episode)

    def _of_window(self, scene: Scene, start: Micros, sums: Sums) -> Episode | None:
        window = scene.window(start)
        verdict = scene.judge(window, sums)
        if not (verdict.strange or verdict.abnormal):
            return None
        episode = Episode(
            **self.stamp,
            source=scene.source,
            tracks=(),
            start=window.start,
            end=window.end,
            time=window.end,
            value=verdict.score,
            threshold=verdict.threshold,
            peak=verdict.score,
            rarity_days=float(f"{verdict.rarity_days:.3g}"),
            severity=severity_by_rarity(verdict.rarity_days),
            message=verdict.sentence,
            reason=verdict.reason,
            place=(round(verdict.x, 3), round(verdict.y, 3)),
        )
        if not verdict.abnormal:
            return episode
        nearest = scene.naming(verdict.cluster).name or f"cluster {verdict.cluster}"
        marked = f"Activity of a kind that is marked abnormal, most like {nearest}."
        if verdict.strange:
            severity = _worse(episode.severity, self._severity)
            return replace(episode, severity=severity, message=f"{episode.message} {marked}")
        return replace(episode, severity=self._severity, message=marked, reason="abnormal_cluster")


def join(parts: Iterable[Episode]) -> list[Episode]:
    """Make one of those that follow each other closely. It says what its strangest part says."""
    joined: list[Episode] = []
    for part in sorted(parts, key=lambda each: (each.subject, each.start)):
        last = joined[-1] if joined and joined[-1].subject == part.subject else None
        if last is None or part.start > last.end + (TRACK_GAP if part.subject else 0):
            joined.append(part)
            continue
        strangest = max(last, part, key=lambda each: each.peak)
        joined[-1] = replace(
            last,
            end=max(last.end, part.end),
            rarity_days=max(last.rarity_days or 0, part.rarity_days or 0),
            severity=_worse(last.severity, part.severity),
            peak=strangest.peak,
            message=strangest.message,
            reason=strangest.reason,
            place=strangest.place,
        )
    return joined


def _worse(one: Severity, other: Severity) -> Severity:
    return max(one, other, key=get_args(Severity).index)


def _extent(episode: Episode) -> Span:
    return (episode.start, episode.end)


def _meets(spans: Iterable[Span], episode: Episode) -> bool:
    return any(episode.start < end and start < episode.end for start, end in spans)


def _holds_any(times: Iterable[Micros], episode: Episode) -> bool:
    return any(episode.start <= time < episode.end for time in times)
