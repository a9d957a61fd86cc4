"""The base of everything that an admin configures, and the value types it shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

SLUG = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"

Slug = Annotated[str, Field(pattern=f"^{SLUG}$")]
Label = Annotated[str, Field(min_length=1, max_length=128, pattern=r"^[^\x00]*$")]
"""A track id or a class: the user's own text. PostgreSQL cannot store a NUL."""
Comment = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class Settings(BaseModel):
    """A misspelt field is refused: ignoring it would quietly leave a default in force."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )
