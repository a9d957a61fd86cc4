"""What a key may do, so that a client can offer only that. Every service answers it."""

from datetime import UTC, datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tarry.domain.times import to_datetime
from tarry.web.access import Reader

router = APIRouter(tags=["keys"])


class Identity(BaseModel):
    name: str
    scopes: list[str]
    sites: list[str] | None = Field(description="Null for all.")
    source: str | None
    rate: int = Field(description="Requests a second.")
    expires_at: datetime | None
    time: datetime = Field(description="By the server's clock.")


@router.get("/me")
async def read_own_key(caller: Reader) -> Identity:
    """The key that this request carries."""
    return Identity(
        name=caller.name,
        scopes=sorted(caller.scopes),
        sites=None if caller.sites is None else list(caller.sites),
        source=caller.source,
        rate=caller.rate,
        expires_at=to_datetime(caller.expires_at) if caller.expires_at else None,
        time=datetime.now(UTC),
    )
