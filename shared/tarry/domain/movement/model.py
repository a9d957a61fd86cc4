"""A learned scene, and the two things that are asked of it: `observe` and `judge`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tarry.domain.movement.calendar import hour_of
from tarry.domain.movement.cells import Cells
from tarry.domain.movement.descriptors import Accumulator, contributions
from tarry.domain.movement.patterns import Atlas, Classifier, Patterns, nearest
from tarry.domain.movement.profile import WINDOW_REASONS, Profile, Scale, WindowReason
from tarry.domain.movement.rarity import Rarity
from tarry.domain.movement.steps import moments
from tarry.domain.movement.tracks import Strange, TrackModel, spoken_place
from tarry.domain.samples import Ints, Stretches
from tarry.domain.times import Micros
from tarry.domain.windows import Grid, Window

Units = Literal["m", "px"]

_SEEN: dict[WindowReason, str] = {
    "crowding": "More activity than is usual",
    "weaving": "More weaving and detours than is usual",
    "wrong_place": "Activity in places that are little used",
    "wrong_way": "Movement against the usual direction",
    "running": "Faster movement than is usual",
    "stopping": "More standing still than is usual",
    "pacing": "More going back and forth than is usual",
}


class Observed(NamedTuple):
    strange: list[Strange]
    """In order of stretch and time."""
    windows: Iterable[tuple[Micros, Accumulator]]
    """What to add to each window, by its start. Made one at a time, and can be read once."""


class Verdict(NamedTuple):
    score: float
    """Higher is stranger, and an ordinary window has about 0."""
    threshold: float
    rarity_days: float
    reason: WindowReason
    x: float
    """This and `y` are the middle of the cell that did most for the reason."""
    y: float
    cluster: int
    abnormal: bool | None
    """By the admin's naming of the clusters, if there is one."""

    @property
    def strange(self) -> bool:
        return self.score > self.threshold

    @property
    def sentence(self) -> str:
        where = spoken_place(self.x, self.y)
        return f"{_SEEN[self.reason]} at this time of day, mostly around {where}."


@dataclass(frozen=True)
class MovementModel:
    units: Units
    days: float
    """Of training."""
    tracks: TrackModel
    cells: Cells
    profile: Profile
    scale: Scale
    rarity: Rarity
    """Of windows."""
    patterns: Patterns
    atlas: Atlas

    @property
    def grid(self) -> Grid:
        return self.tracks.grid

    def observe(self, stretches: Stretches, since: Ints | None = None) -> Observed:
        """Score each stretch's moments from its `since` on, or all of them.

        A stretch must hold its track's samples, or just its moments, from
        `steps.remembered_from(since)` on. The result is then that of the whole track.
        """
        rows = moments(stretches)
        fresh = np.arange(len(rows))
        if since is not None:
            stretch = stretches.firsts.searchsorted(rows, "right") - 1
            fresh = fresh[stretches.samples.time[rows] >= since[stretch]]
        if not len(fresh):
            return Observed([], ())
        weighed = self.tracks.weigh(stretches, rows).take(fresh)
        added = contributions(weighed.steps, weighed.vehicle, self.cells, weighed.evidence)
        return Observed(
            self.tracks.strange(weighed, stretches), added.summed(weighed.window, self.cells)
        )

    def judge(
        self, window: Window, accumulator: Accumulator, classifier: Classifier | None = None
    ) -> Verdict:
        parts = self.profile.parts(accumulator[None], np.array([hour_of(window, self.grid)]))
        (score,), (part,) = self.scale.weigh(parts)
        x, y, _ = self.cells.centre(parts.cells[0, part])
        codes = self.patterns.codes(accumulator[None])
        return Verdict(
            float(score),
            self.rarity.threshold,
            self.rarity.days(score),
            WINDOW_REASONS[part],
            x,
            y,
            int(nearest(codes, self.patterns.centres)[0]),
            bool(classifier.logits(codes)[0] > 0) if classifier else None,
        )
