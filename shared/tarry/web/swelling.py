"""Refuses, from its bytes, a body that would swell when parsed: 16 MiB of `{},` takes gigabytes."""

import re

from starlette.exceptions import HTTPException

MAX_VALUES = 50_000
"""In a body that is not events. Each may become an error, of a hundred times its size."""
MAX_ROSTER_VALUES = 150_000
MAX_EVENT_VALUES = 2_500_000
MAX_EVENT_OBJECTS = 600_000
MAX_LINE_BYTES = 256 << 10
"""Of a table. Each of its columns costs memory, however empty."""

_EVENTS_PATH = re.compile(r"/v1/sites/[^/]+/(?:positions|events)(/.)?")


def values_in(json: bytes) -> int:
    """Roughly, and without parsing it."""
    return sum(map(json.count, b",[{"))


def check(path: str, media_type: str, parts: list[bytes]) -> None:
    events = _EVENTS_PATH.match(path)
    if not events:
        most = MAX_ROSTER_VALUES if path.endswith("/roster") else MAX_VALUES
        if sum(map(values_in, parts)) > most:
            raise HTTPException(413, f"The body has more than {most:,} values.")
    elif (size := sum(map(len, parts))) > MAX_LINE_BYTES:  # Few that come live are so large.
        media_type, is_from_camera = media_type.lower(), events[1]
        if is_from_camera or "json" in media_type:
            if size > MAX_EVENT_OBJECTS:
                _check_json(parts)
        elif media_type.startswith("text/") or "csv" in media_type:
            _check_lines(b"".join(parts))


def _check_json(parts: list[bytes]) -> None:
    objects = sum(part.count(b"{") + part.count(b"[") for part in parts)
    if objects > MAX_EVENT_OBJECTS or sum(part.count(b",") for part in parts) > MAX_EVENT_VALUES:
        raise HTTPException(
            413,
            f"The body has more than {MAX_EVENT_OBJECTS:,} objects and arrays, or "
            f"{MAX_EVENT_VALUES:,} values. Send it in parts.",
        )


def _check_lines(body: bytes) -> None:
    """Any line of twice the limit fills one of these blocks."""
    for start in range(0, len(body) - MAX_LINE_BYTES, MAX_LINE_BYTES):
        if all(body.find(end, start, start + MAX_LINE_BYTES) < 0 for end in b"\n\r"):
            raise HTTPException(
                413, f"The table has a line of more than {MAX_LINE_BYTES >> 10} KiB."
            )
