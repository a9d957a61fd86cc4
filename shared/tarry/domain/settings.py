"""The base of everything that an admin configures, and the value types it shares."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import InitErrorDetails, PydanticCustomError

SLUG = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_NO_NUL = r"^[^\x00]*$"

_IN_WORDS = {
    f"^{SLUG}$": "must be up to 64 of A-Z, a-z, 0-9, _ . and -, starting with a letter or digit",
    _NO_NUL: "must not hold a NUL",
}

Slug = Annotated[str, Field(pattern=f"^{SLUG}$")]
Label = Annotated[str, Field(min_length=1, max_length=128, pattern=_NO_NUL)]
"""A track id or a class: the user's own text. PostgreSQL cannot store a NUL."""
Comment = Annotated[str, Field(max_length=2000, pattern=_NO_NUL)]

READ_ONLY = frozenset({"name", "version", "state", "rebuild"})
"""Shown beside settings, and ignored when they are sent back."""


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
            text(_reason(error), 300),
        )
        for error in errors[:20]
    ]


def _reason(error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return "is not a known field"
    if error["type"] == "union_tag_not_found":
        return "Field required"
    if error["type"] == "union_tag_invalid":
        return f"Input should be one of {error['ctx']['expected_tags']}"
    if error["type"] in ("model_type", "model_attributes_type"):
        return "Input should be an object with named fields"
    message: str = error["msg"].removeprefix("Value error, ")
    return _IN_WORDS.get(error.get("ctx", {}).get("pattern"), message)


def _without_tag(given: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(given)
    except ValidationError as invalid:
        details = [
            InitErrorDetails(
                type=PydanticCustomError("invalid", "{reason}", {"reason": explain([each])[0][1]}),
                loc=("kind",) if each["type"].startswith("union_tag") else each["loc"][1:],
                input=given,
            )
            for each in invalid.errors()
        ]
        raise ValidationError.from_exception_data(invalid.title, details) from None


ByKind = WrapValidator(_without_tag)
"""For a union told apart by `kind`, which Pydantic would put in each error's path like a field."""
