"""What a camera format must say of itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pydantic import Field

from tarry.domain.settings import Slug
from tarry.projection.receipts import Units
from tarry.web.parameters import Time
from tarry_ingestion.cameras.sightings import Sightings
from tarry_ingestion.posting import Posting


class Options(Posting):
    source: Slug | None = Field(
        None, description="Default: the key's source, the camera that is named, or `default`."
    )
    start: Time | None = Field(None, description="For `mot`: the time of frame 1.")
    frame_rate: float | None = Field(
        None, ge=0.001, le=1000, description="For `mot`: frames a second."
    )


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    read: Callable[[bytes, Options, Sightings], None]
    units: Units
    track_timeout_s: float
    examples: Mapping[str, tuple[str, object]]
    """By name: a media type and a body."""
    idle_timeout_s: float = 3600
    names_sources: bool = False
    """Whether the cameras that it names have names that are fit for sources."""
