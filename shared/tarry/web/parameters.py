"""The parameters that many routes take."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from pydantic import AwareDatetime, BeforeValidator, Field

from tarry.domain.errors import Invalid
from tarry.domain.settings import READ_ONLY, SLUG, Label
from tarry.domain.times import FOREVER, Span, from_datetime
from tarry.projection.writer import Writer

_RULE_NAME = f"^({SLUG})?(:[a-z-]+)?$"
_LATEST = datetime(8000, 1, 1, tzinfo=UTC)
_ZONE = re.compile(r"([Zz]|[+-]\d\d:?\d\d)$")

SlugInPath = Annotated[str, Path(pattern=f"^{SLUG}$")]
RuleName = Annotated[str, Field(pattern=_RULE_NAME, min_length=1)]
RuleInPath = Annotated[str, Path(pattern=_RULE_NAME)]
Class = Annotated[Label | None, Query(alias="class")]


def _as_written(value: object) -> str:
    """Pydantic alone would take `2026` for seconds since 1970."""
    if not isinstance(value, str) or ":" not in value:
        raise ValueError("must be a date and time, such as 2026-03-02T09:00:00+01:00")
    # A `+` that was not escaped in a URL arrives as a space.
    return f"{value[:-6]}+{value[-5:]}" if value[-6:-5] == " " else value


Time = Annotated[
    AwareDatetime,
    Field(ge=datetime(1970, 1, 1, tzinfo=UTC), le=_LATEST),
    BeforeValidator(_as_written),
]


def _zoned(value: object) -> str:
    written = _as_written(value)
    return written if _ZONE.search(written) else f"{written}Z"


TimeOrUtc = Annotated[Time, BeforeValidator(_zoned)]
"""For pollers that cannot be made to name their zone."""


def _now_as_end(value: object) -> object:
    return _LATEST.isoformat() if value == "now" else value


Since = Annotated[TimeOrUtc, BeforeValidator(_now_as_end)]
"""A place in the feed. `now` is its end, which no caller's clock could name exactly."""


def _without_read_only(body: Any) -> Any:
    if isinstance(body, dict):
        return {field: value for field, value in body.items() if field not in READ_ONLY}
    return body


AsRead = BeforeValidator(_without_read_only)
"""Lets a caller put back what they have read."""


async def _span(
    from_: Annotated[Time | None, Query(alias="from")] = None,
    to: Annotated[Time | None, Query(description="Exclusive.")] = None,
) -> Span:
    if from_ and to and from_ > to:
        raise Invalid("from: it is later than `to`.")
    return (from_datetime(from_) if from_ else 0, from_datetime(to) if to else FOREVER)


async def _writer(request: Request) -> Writer:
    writer: Writer = request.app.state.writer
    return writer


Between = Annotated[Span, Depends(_span)]
Sites = Annotated[Writer, Depends(_writer)]
