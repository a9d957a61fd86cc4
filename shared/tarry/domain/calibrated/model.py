"""A fitted model. Ingestion reads it on the write path, so it is plain Python."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from tarry.domain.calibrated.defaults import Pattern
from tarry.domain.times import spoken

HOLIDAY = 7
"""Follows the weekdays, 0 to 6, wherever days are indexed."""

DURATION_OFFSET_S = 5.0
"""Added before taking a logarithm, so that a second or two of tracker noise counts for little."""

OCCUPATION_OFFSET = 0.005

LOG_OFFSETS: dict[Pattern, float] = {
    "max_duration": DURATION_OFFSET_S,
    "mean_duration": DURATION_OFFSET_S,
    "occupation": OCCUPATION_OFFSET,
}
"""The patterns that are scored by their logarithm."""

_MAX_LOG = math.log(1e9)


class Profile(msgspec.Struct, frozen=True):
    """One kind of day, with an entry per slot in each list."""

    kind: str
    centre: Sequence[float]
    scale: Sequence[float]
    """A score is (value − centre) / scale, after any logarithm is taken."""
    mean: Sequence[float]
    std: Sequence[float]
    """For durations, these two describe the slot's stays and ignore its empty windows."""
    usual: Sequence[float]
    """About 19 values in 20 are no higher."""


class Row(NamedTuple):
    kind: str
    slot: int
    mean: float
    std: float
    threshold: float | None


class Calibrated(msgspec.Struct, frozen=True, tag="calibrated", tag_field="method"):
    pattern: Pattern
    width_s: int
    shift_s: int
    profiles: list[Profile]
    profile_of: list[int]
    """For Monday to Sunday, then holidays."""
    cut: float | None
    """The score that spends the budget. None where there was nothing to learn from."""
    scores: list[float]
    log_rarities: list[float]
    """With `scores`, the knots of a rising line that runs straight on past both ends."""

    def compact(self) -> "Calibrated":
        """The same in a quarter of the memory, but no longer fit to be stored."""
        profiles = [
            Profile(kind, *(array("d", column) for column in columns))
            for kind, *columns in map(astuple, self.profiles)
        ]
        return replace(self, profiles=profiles)

    def threshold(self, day: date, slot: int, holiday: bool) -> float | None:
        """None where the rule never fires."""
        return self._threshold(self._profile(day, holiday), slot)

    def rarity(self, day: date, slot: int, holiday: bool, value: float) -> float:
        """The days expected between chance alerts of this rule that are this extreme."""
        profile = self._profile(day, holiday)
        if offset := LOG_OFFSETS.get(self.pattern):
            value = math.log(value + offset)
        score = (value - profile.centre[slot - 1]) / profile.scale[slot - 1]
        log_rarity = _along(self.scores, self.log_rarities, score)
        return math.exp(min(max(log_rarity, -_MAX_LOG), _MAX_LOG))

    def level(self, day: date, slot: int, holiday: bool, rarity_days: float) -> float | None:
        """The value above which `rarity` passes `rarity_days`, if the rule can fire there."""
        profile = self._profile(day, holiday)
        if self._threshold(profile, slot) is None:
            return None
        score = _along(self.log_rarities, self.scores, math.log(rarity_days))
        return self._value(profile, slot, score)

    def usual(self, day: date, slot: int, holiday: bool) -> str:
        """The second half of an alert's sentence."""
        profile = self._profile(day, holiday)
        days = "" if len(self.profiles) == 1 else f"on {profile.kind} "
        end_s = slot * self.shift_s
        between = f"{days}between {_clock(end_s - self.width_s)} and {_clock(end_s)}"
        at = f"{days}at {_clock(end_s - self.shift_s)}"
        usual, threshold = profile.usual[slot - 1], self._threshold(profile, slot)
        if threshold is not None:
            usual = min(usual, threshold)  # An alert must not call its own value usual.
        match self.pattern:
            case "max_duration":
                return f"{at} stays are usually under {spoken(usual)}"
            case "mean_duration":
                return f"{between} the mean stay is usually under {spoken(usual)}"
            case "occupation":
                return f"{between} it is usually occupied at most {usual:.0%} of the time"
            case _ if usual < 1:
                return f"{at if self.pattern == 'presence' else between} nobody usually comes"
            case _ if usual < 2:
                return f"{between} there is usually at most 1 visit"
            case _:
                return f"{between} there are usually at most {usual:.0f} visits"

    def table(self) -> list[Row]:
        return [
            Row(profile.kind, slot, mean, std, self._threshold(profile, slot))
            for profile in self.profiles
            for slot, (mean, std) in enumerate(zip(profile.mean, profile.std, strict=True), 1)
        ]

    def _profile(self, day: date, holiday: bool) -> Profile:
        return self.profiles[self.profile_of[HOLIDAY if holiday else day.weekday()]]

    def _threshold(self, profile: Profile, slot: int) -> float | None:
        value = None if self.cut is None else self._value(profile, slot, self.cut)
        if self.pattern == "presence" and value != 0:
            return None
        if self.pattern == "visits" and value == 0:
            return 1.0  # One visit is no burst.
        return value

    def _value(self, profile: Profile, slot: int, score: float) -> float | None:
        value = profile.centre[slot - 1] + profile.scale[slot - 1] * score
        offset = LOG_OFFSETS.get(self.pattern)
        if offset is None:
            return float(max(math.floor(value), 0))
        value = max(math.exp(min(value, _MAX_LOG)) - offset, 0.0)
        if self.pattern == "occupation":
            return round(value, 4) if value < 1 else None
        return round(value, 1)


def _along(xs: list[float], ys: list[float], x: float) -> float:
    i = min(max(bisect_right(xs, x), 1), len(xs) - 1)
    return ys[i - 1] + (ys[i] - ys[i - 1]) * (x - xs[i - 1]) / (xs[i] - xs[i - 1])


def _clock(seconds: int) -> str:
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}"
