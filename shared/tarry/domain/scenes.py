"""Scenes: what a movement rule has one model of. That is a site in metres, or a camera's image."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from tarry.domain.movement.calendar import window_at
from tarry.domain.movement.descriptors import Accumulator, pack, unpack
from tarry.domain.movement.model import MovementModel, Observed, Verdict
from tarry.domain.movement.patterns import Classifier
from tarry.domain.movement.steps import tails
from tarry.domain.samples import Samples, Stretches
from tarry.domain.settings import Label, Settings
from tarry.domain.sources import Source
from tarry.domain.times import Micros, Span
from tarry.domain.windows import Window

WHOLE_SITE = 0
"""The id of a site's one scene in metres. In pixels, a scene has its source's id."""

Sums = bytes
"""A window's accumulator, packed. It is empty if the window has no activity."""


class Naming(Settings):
    """An admin's word on a cluster."""

    name: Label | None = None
    label: Literal["normal", "abnormal"] = Field(
        default="normal", description="Windows like an abnormal cluster's raise an alert."
    )


@dataclass(frozen=True)
class Scene:
    id: int
    source: str | None
    model: MovementModel
    namings: Mapping[int, Naming] = field(default_factory=dict)
    classifier: Classifier | None = None

    def window(self, time: Micros) -> Window:
        return window_at(time, self.model.grid)

    def whole_windows(self, span: Span) -> Span:
        return (self.window(span[0]).start, self.window(span[1] - 1).end)

    def naming(self, cluster: int) -> Naming:
        return self.namings.get(cluster) or Naming()

    def add(self, sums: Sums, more: Accumulator) -> Sums:
        return pack(self.unpack(sums) + more if sums else more)

    def unpack(self, sums: Sums) -> Accumulator:
        return unpack(sums, self.model.cells)

    def judge(self, window: Window, sums: Sums) -> Verdict:
        return self.model.judge(window, self.unpack(sums), self.classifier)

    def watch(self, chunks: Iterable[Samples], since: Micros) -> Iterator[Observed]:
        """Chunks come in order of track and time, and one may end in the middle of a track."""
        tail = None
        for chunk in chunks:
            resumed = max(since, int(chunk.time[0]))
            if tail is not None and tail.track_id[0] == chunk.track_id[0]:
                chunk = Samples.concat([tail, chunk])
            stretches = Stretches.of_whole_tracks(chunk)
            starts = np.full(len(stretches.firsts), since)
            starts[0] = resumed
            yield self.model.observe(stretches, starts)
            last_track = chunk.take(np.arange(stretches.firsts[-1], chunk.size))
            tail = tails(Stretches.of_whole_tracks(last_track)).samples


@dataclass(frozen=True)
class Scenes:
    """A movement rule's model."""

    by_id: Mapping[int, Scene]


def cameras_of(scene_id: int, sources: Iterable[Source]) -> list[Source]:
    own = (each for each in sources if each.has_positions and scene_id in (WHOLE_SITE, each.id))
    return sorted(own, key=lambda source: source.id)
