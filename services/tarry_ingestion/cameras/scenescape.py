"""Intel SceneScape's scenes, which are already fused across cameras and in metres."""

from tarry.domain.times import from_seconds
from tarry_ingestion.cameras.format import Format, Options
from tarry_ingestion.cameras.messages import EpochSeconds, Messages, Part, instant
from tarry_ingestion.cameras.sightings import Sightings


class _FormerId(Part):
    id: str | int
    timestamp: str | EpochSeconds


class _Object(Part):
    id: str | int
    translation: tuple[float, float, float]
    category: str | None = None
    type: str | None = None
    previous_ids_chain: tuple[_FormerId, ...] | None = None


class _Message(Part):
    id: str
    timestamp: str
    objects: tuple[_Object, ...]


_messages = Messages(_Message)


def read(body: bytes, options: Options, seen: Sightings) -> None:
    for message in _messages(body):
        seen.camera(message.id)
        time = instant(message.timestamp)
        for each in message.objects:
            x, y, z = each.translation
            seen.point(str(each.id), time, each.category or each.type, x, y, z=z)
            if chain := each.previous_ids_chain:
                ids = [*(former.id for former in chain), each.id]
                for former, following in zip(chain, ids[1:], strict=True):
                    when = former.timestamp
                    renamed = instant(when) if isinstance(when, str) else from_seconds(when)
                    seen.signal(str(former.id), renamed, "rename", str(following))


_EXAMPLE = {
    "id": "ground-floor",
    "timestamp": "2026-03-02T09:20:01.000Z",
    "objects": [{"id": "101", "category": "person", "translation": [5, 7.5, 0]}],
}

FORMAT = Format(
    "scenescape",
    "SceneScape scenes",
    read,
    "metres",
    # Nothing says that a track has ended, but every message lists all that are there.
    track_timeout_s=10,
    examples={"scene": ("application/json", _EXAMPLE)},
)
