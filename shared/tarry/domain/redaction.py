"""Takes an id out of what alerts say."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from tarry.domain.alerts import Alert
from tarry.domain.episodes import Episode

ERASED = "[erased]"
"""Stands where an id stood."""

NOBODY = 0
"""Stands for an erased track's number, which a new track may be given."""

NOTICE = "Redacted: an id was erased."

_IN_MESSAGE = r"(?<=[Tt]rack |Badge )(?:{})(?=[ :])"
_IN_COMMENT = r"(?<![\w-])(?:{})(?![\w-])"


def _without(name: str, text: str, where: str, others: Iterable[str] = ()) -> str:
    """The longest id wins, so that one which only starts like `name` is left whole."""
    ids = "|".join(map(re.escape, sorted({name, ERASED, *others}, key=len, reverse=True)))
    return re.sub(where.format(ids), lambda found: ERASED if found[0] == name else found[0], text)


def redact_comment(name: str, comment: str, others: Iterable[str] = ()) -> str:
    return _without(name, comment, _IN_COMMENT, others)


def redacted_fields(name: str, message: str, tracks: Iterable[str]) -> dict[str, Any]:
    """Those that findings, episodes and back-tests have in common."""
    return {
        "message": _without(name, message, _IN_MESSAGE, tracks),
        "tracks": tuple(ERASED if track == name else track for track in tracks),
        "place": None,
    }


def redact_alert(name: str, alert: Alert) -> Alert:
    old = alert.finding
    fields = redacted_fields(name, old.message, old.tracks)
    finding = replace(old, track=ERASED if old.track == name else old.track, **fields)
    comment = alert.comment and redact_comment(name, alert.comment, old.tracks)
    return replace(alert, finding=finding, comment=comment)


def with_notice(alert: Alert) -> Alert:
    said = (alert.comment or "").removesuffix(NOTICE).strip()
    return replace(alert, comment=f"{said} {NOTICE}".lstrip())


def redact_episode(name: str, number: int, episode: Episode) -> Episode:
    subject = tuple(NOBODY if each == number else each for each in episode.subject)
    fields = redacted_fields(name, episode.message, episode.tracks)
    return replace(episode, subject=subject, redacted=True, **fields)


def emptied(alert: Alert) -> Alert:
    """What is left of a deleted site's alert: that a rule fired, and when."""
    message = "This alert's site was deleted."
    finding = replace(alert.finding, message=message, track=None, tracks=(), place=None)
    return replace(alert, finding=finding, comment=None)
