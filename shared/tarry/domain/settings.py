"""The base of everything that an admin configures, and the value types it shares."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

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


class Fault(NamedTuple):
    field: str
    reason: str


def explain(errors: Sequence[Mapping[str, Any]]) -> list[Fault]:
    """The first of Pydantic's errors, cut to a readable length."""

    def text(value: object, length: int) -> str:
        # JSON can spell half a surrogate pair, which UTF-8 cannot.
        return str(value)[:length].encode(errors="backslashreplace").decode()

    return [
        Fault(
            ".".join(text(part, 64) for part in error["loc"]),
            text(error["msg"].removeprefix("Value error, "), 300),
        )
        for error in errors[:20]
    ]
