"""What happens at a site, a minute at a time, with the alerts that it must raise.

Whatever part of a scene has arrived, and however far a silent source's clock has run on, it proves
no alert that the whole scene lacks. So none may ever be withdrawn, and the expected list is exact.
"""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, NamedTuple

ORIGIN = datetime(2026, 3, 2, tzinfo=UTC)

_LOITERING_S = 15
_VAULT_S = 5
_COPIES_A_MINUTE = 3
_LANES = 8

ZONES: dict[str, dict[str, object]] = {
    "hall": {"polygon": [[0, 0], [30, 0], [30, 30], [0, 30]]},
    "vault": {},
    "copier": {},
    # Only history happens here, so that a training has data, yet its model raises nothing.
    "archive": {},
}
_BY_MINUTE = {"metric": "visits", "window": {"width": 60}}
RULES: dict[str, dict[str, object]] = {
    "loitering": {"kind": "limit", "zone": "hall", "metric": "max_duration", "limit": _LOITERING_S},
    "lingering": {"kind": "limit", "zone": "vault", "metric": "max_duration", "limit": _VAULT_S},
    "copying": {"kind": "limit", "zone": "copier", "limit": _COPIES_A_MINUTE, **_BY_MINUTE},
    "browsing": {"kind": "baseline", "zone": "archive", "method": "mean_sigma", **_BY_MINUTE},
}

Row = dict[str, Any]


class Alert(NamedTuple):
    rule: str
    subject: str
    """The track, or for a window its minute. It stays the same when late rows move the time."""
    time: datetime

    @classmethod
    def of(cls, rule: str, track: str | None, time: datetime) -> "Alert":
        return cls(rule, f"{time:%F %R}" if rule == "copying" else str(track), time)


class Scene(NamedTuple):
    parcels: list[list[Row]]
    """The rows of a parcel always travel together."""
    alerts: list[Alert]


def walkers(random: Random, source: str, minute: int) -> Scene:
    """People cross the hall, in lanes so far apart that one is never taken for another."""
    scene = Scene([], [])
    for lane in range(_LANES):
        track, start = f"{source}-{minute}-{lane}", 60 * minute + random.randint(2, 20)
        # Shorter than the track timeout, so no gap that late rows leave can split the visit.
        length = random.randint(20, 28) if random.random() < 0.2 else random.randint(3, 12)
        for step in range(-2, length + 5):
            x = 30 * (step + 0.5) / length
            row = {"track": track, "time": _at(start + step).isoformat(), "x": x, "y": 1 + 3 * lane}
            scene.parcels.append([row])
        if length > _LOITERING_S:
            scene.alerts.append(Alert.of("loitering", track, _at(start + _LOITERING_S + 1)))
    return scene


def badges(random: Random, source: str, minute: int) -> Scene:
    scene = Scene([], [])
    for number in range(4):
        track, start = f"{source}-{minute}-{number}", 60 * minute + random.randint(0, 30)
        enter = _event(track, start, "vault", "enter")
        if random.random() < 0.3:
            scene.parcels.extend([[enter], [_event(track, start + 20, "vault", "exit")]])
            scene.alerts.append(Alert.of("lingering", track, _at(start + _VAULT_S)))
        else:
            # Without its exit, the clock would rightly make a long stay of it for a while.
            scene.parcels.append([enter, _event(track, start + 2, "vault", "exit")])
    # Never two busy minutes in a row, which late rows could join into one episode.
    busy = minute % 2 and random.random() < 0.6
    seconds = sorted(random.sample(range(60 * minute, 60 * minute + 60), 6 if busy else 2))
    scene.parcels.extend([_event(f"copy-{each}", each, "copier", "touch")] for each in seconds)
    if busy:
        scene.alerts.append(Alert.of("copying", None, _at(seconds[_COPIES_A_MINUTE])))
    return scene


def last_one_in(minute: int) -> Scene:
    """Nothing follows it, so only the alerting service's deadline can raise its alert."""
    enter = _event("last-one-in", 60 * minute, "vault", "enter")
    return Scene([[enter]], [Alert.of("lingering", "last-one-in", _at(60 * minute + _VAULT_S))])


def history() -> list[Row]:
    """The two days before the origin."""
    return [_event("archivist", -3600 * hour, "archive", "touch") for hour in range(1, 49)]


def days(first: int, last: int) -> dict[str, str]:
    return {"from": str(_at(86_400 * first).date()), "to": str(_at(86_400 * last).date())}


def _event(track: str, second: int, zone: str, type_: str) -> Row:
    return {"track": track, "time": _at(second).isoformat(), "zone": zone, "type": type_}


def _at(second: int) -> datetime:
    return ORIGIN + timedelta(seconds=second)
