"""Puts new moments beside the stored ones that give them their meaning.

A track that goes on needs only its tail, which is remembered. Any other needs the log.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tarry.domain.movement.steps import MEMORY, moments, tails
from tarry.domain.samples import Flags, Ints, Samples, Stretches, begins, ends
from tarry.domain.times import FOREVER, SECOND

REACH = MEMORY + 2 * SECOND
"""How long after a sample a moment can depend on it."""

_FEW_ROWS = 5000
_NOTHING = Samples.from_lists([[]] * len(Samples._fields))


class Pieces(NamedTuple):
    """New moments of one track, too far from its other new ones to bear on them."""

    moments: Samples
    piece: Ints
    """Of each moment. The other columns have a row a piece."""
    track_id: Ints
    first: Ints
    last: Ints
    goes_on: Flags
    """Whether it comes after all that is stored of a track whose tail is remembered."""


class Numbered(NamedTuple):
    """Samples, each with the piece that it is around."""

    samples: Samples
    piece: Ints


def new_moments(accepted: Samples, merged: Stretches) -> Samples:
    """The accepted samples that are first in their second, among their stored neighbours too."""
    own, overall = moments(Stretches.of_whole_tracks(accepted)), moments(merged)
    track_id = np.concatenate([merged.samples.track_id[overall], accepted.track_id[own]])
    time = np.concatenate([merged.samples.time[overall], accepted.time[own]])
    order = np.lexsort((time, track_id))  # Stable, so one that is in both ends with its own.
    in_both = ~begins(track_id[order]) & ~begins(time[order])
    return accepted.take(own[order[in_both] - len(overall)])


def in_order(*parts: Numbered) -> tuple[Stretches, Ints]:
    """A stretch for each piece that has a sample, and those pieces."""
    samples = Samples.concat([part.samples for part in parts])
    piece = np.concatenate([part.piece for part in parts])
    order = np.lexsort((samples.time, piece))
    firsts = np.flatnonzero(begins(piece[order]))
    return Stretches(samples.take(order), firsts), piece[order[firsts]]


class Tails:
    """The last moments of some tracks, in order of track and time."""

    def __init__(self) -> None:
        self._samples = _NOTHING
        self._tidy_at = _FEW_ROWS

    def cut(self, new: Samples, born: Sequence[int]) -> Pieces:
        """`born` are the tracks that have nothing stored."""
        stored_until = np.full(new.size, FOREVER)
        if (kept := self._samples).size:
            last = kept.track_id.searchsorted(new.track_id, "right") - 1
            stored_until = np.where(kept.track_id[last] == new.track_id, kept.time[last], FOREVER)
        if born:
            stored_until[np.isin(new.track_id, born)] = -1
        late, apart = new.time <= stored_until, begins(new.track_id)
        apart[1:] |= late[:-1] & (np.diff(new.time) > 2 * REACH)
        firsts = np.flatnonzero(apart)
        first, last = new.time[firsts], new.time[ends(firsts, new.size)]
        return Pieces(new, np.cumsum(apart) - 1, new.track_id[firsts], first, last, ~late[firsts])

    def before(self, pieces: Pieces) -> Numbered:
        """The tails of the pieces that go on, each of which is its track's last."""
        ids = self._samples.track_id
        piece = pieces.track_id.searchsorted(ids, "right") - 1
        rows = np.flatnonzero((pieces.track_id[piece] == ids) & pieces.goes_on[piece])
        return Numbered(self._samples.take(rows), piece[rows])

    def renew(self, pieces: Pieces, stretches: Stretches, at_end: Flags) -> None:
        """`stretches` and `at_end`, whether its track has no later sample, are by piece."""
        fresh, ids = tails(stretches), self._samples.track_id
        untouched = pieces.track_id[pieces.track_id.searchsorted(ids, "right") - 1] != ids
        ending = np.repeat(at_end, fresh.lasts - fresh.firsts + 1)
        both = Samples.concat([self._samples, fresh.samples])
        rows = np.flatnonzero(np.concatenate([untouched, ending]))
        self._samples = both.take(rows[both.track_id[rows].argsort(kind="stable")])

    def tidy(self, newest: Callable[[int], int]) -> None:
        """Let go of the tracks that are long behind their source, which `newest` tells by id."""
        if self._samples.size > self._tidy_at:
            kept = Stretches.of_whole_tracks(self._samples)
            fronts = np.array([newest(id_) for id_ in kept.samples.track_id[kept.firsts].tolist()])
            recent = kept.samples.time[kept.lasts] > fronts - REACH
            rows = np.flatnonzero(np.repeat(recent, kept.lasts - kept.firsts + 1))
            self._samples = kept.samples.take(rows)
            self._tidy_at = len(rows) * 5 // 4 + _FEW_ROWS
