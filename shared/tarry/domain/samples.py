"""Positions in columns, and how new ones are merged with the stored ones around them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
import polars as pl

Ints = npt.NDArray[np.int64]
Floats = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]
Row = tuple[int, int, float, float, float, bool, str | None]

_NO_CLASS = pl.Series([None], dtype=pl.String)


class Samples(NamedTuple):
    track_id: Ints
    time: Ints
    x: Floats
    y: Floats
    z: Floats
    """NaN where the source gave none."""
    history: Flags
    class_: pl.Series

    @classmethod
    def from_lists(cls, columns: Sequence[Sequence[object]]) -> Self:
        track_id, time, x, y, z, history, class_ = columns
        return cls(
            np.array(track_id, np.int64),
            np.array(time, np.int64),
            np.array(x, np.float64),
            np.array(y, np.float64),
            np.array(z, np.float64),
            np.array(history, np.bool_),
            pl.Series(class_, dtype=pl.String),
        )

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        *arrays, classes = zip(*parts, strict=True)
        return cls._make([*map(np.concatenate, arrays), pl.concat(classes)])

    @property
    def size(self) -> int:
        return len(self.time)

    def take(self, rows: Ints) -> Self:
        arrays, class_ = self[:6], self.class_
        class_ = no_classes(len(rows)) if class_.null_count() == len(class_) else class_[rows]
        return type(self)._make([*(array[rows] for array in arrays), class_])

    def rows(self) -> list[Row]:
        """For the few samples that are kept singly, such as each track's last."""
        return list(
            zip(*(array.tolist() for array in self[:6]), self.class_.to_list(), strict=True)
        )


def no_classes(size: int) -> pl.Series:
    """Far quicker than picking rows from a column that has none."""
    return _NO_CLASS.new_from_index(0, size)


class Stretches(NamedTuple):
    """Samples in order of track and time. Within a stretch, no stored sample is missing."""

    samples: Samples
    firsts: Ints
    """The row at which each stretch begins."""

    @classmethod
    def of_whole_tracks(cls, samples: Samples) -> Self:
        return cls(samples, np.flatnonzero(begins(samples.track_id)))

    @property
    def lasts(self) -> Ints:
        return ends(self.firsts, self.samples.size)


class Merged(NamedTuple):
    """What became of new samples. The row numbers are those of the new samples."""

    stretches: Stretches
    """Only those that gained a sample."""
    accepted: Ints
    duplicates: Ints
    conflicts: Ints


def begins(values: Ints) -> Flags:
    """Where a run of equal values begins."""
    flags = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=flags[1:])
    return flags


def ends(firsts: Ints, size: int) -> Ints:
    """The last row of each run, from the first rows."""
    lasts = np.full(len(firsts), size - 1)
    lasts[:-1] = firsts[1:] - 1
    return lasts


def merge(stored: Samples, new: Samples, cover: Ints, horizon: Ints) -> Merged:
    """Sort new samples in among stored ones, and tell repeats from news.

    `cover` numbers each row of `stored` and then of `new`. Rows with one number are of one track,
    and all that is stored between them is at hand, as is each new sample's nearest neighbour
    within its `horizon` on either side.
    """
    both = Samples.concat([stored, new])
    order = np.lexsort((both.time, both.track_id))  # Stable, so the stored copy comes first.
    track_id, time, cover = both.track_id[order], both.time[order], cover[order]
    is_new = order >= stored.size
    same_track = ~begins(track_id)
    repeat = same_track & ~begins(time)

    follows = repeat | _covered(cover)
    close = np.diff(time) <= horizon[np.maximum(order[1:] - stored.size, 0)]
    follows[1:] |= same_track[1:] & is_new[1:] & is_new[:-1] & close
    stretch = np.cumsum(~follows, dtype=np.int64)

    accepted = is_new & ~repeat
    gained = np.zeros(both.size + 1, np.bool_)
    gained[stretch[accepted]] = True
    kept = gained[stretch] & ~repeat

    repeats = order[is_new & repeat]
    equal = np.ones(0, np.bool_)
    if len(repeats):
        originals = order[np.maximum.accumulate(np.where(repeat, 0, np.arange(both.size)))]
        equal = _equal(both.take(repeats), both.take(originals[is_new & repeat]))
    return Merged(
        Stretches(both.take(order[kept]), np.flatnonzero(begins(stretch[kept]))),
        accepted=order[accepted] - stored.size,
        duplicates=repeats[equal] - stored.size,
        conflicts=repeats[~equal] - stored.size,
    )


def _covered(cover: Ints) -> Flags:
    """Whether some cover holds rows both before each row and at or after it."""
    rows = np.arange(len(cover))
    last = np.zeros(cover.max() + 1, np.int64)
    np.maximum.at(last, cover, rows)
    covered = np.zeros(len(cover), np.bool_)
    covered[1:] = np.maximum.accumulate(last[cover])[:-1] >= rows[1:]
    return covered


def _equal(a: Samples, b: Samples) -> Flags:
    same_height = (a.z == b.z) | (np.isnan(a.z) & np.isnan(b.z))
    same_class = a.class_.eq_missing(b.class_).to_numpy()
    return np.asarray((a.x == b.x) & (a.y == b.y) & same_height & same_class)
