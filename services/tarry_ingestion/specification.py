"""What OpenAPI says of the ingestion routes, whose bodies are decoded as columns."""

from typing import Any, get_args

from pydantic import BaseModel, Field

from tarry.domain.stays import EventType


class RejectionView(BaseModel):
    row: int = Field(description="From 0, among the data rows.")
    reason: str


class ReceiptView(BaseModel):
    accepted: int
    duplicates: int
    rejected: list[RejectionView]


def _body(fields: dict[str, Any], required: list[str], example: dict[str, Any]) -> dict[str, Any]:
    text = {"type": "string", "maxLength": 128}
    common = {"track": text, "time": {"type": "string", "format": "date-time"}, "class": text}
    row = {"type": "object", "properties": common | fields, "required": ["time", *required]}
    csv = f"{','.join(example)}\n{','.join(map(str, example.values()))}\n"
    content = {
        "application/json": {"schema": {"type": "array", "items": row}, "example": [example]},
        "application/x-ndjson": {"schema": row, "example": example},
        "text/csv": {"schema": {"type": "string"}, "example": csv},
    }
    return {"requestBody": {"required": True, "content": content}}


POSITIONS_BODY = _body(
    {name: {"type": "number"} for name in "xyz"},
    ["track", "x", "y"],
    {"track": "101", "time": "2026-03-02T09:20:01+01:00", "x": 4.5, "y": -5},
)
EVENTS_BODY = _body(
    {
        "zone": {"type": "string", "description": "Needed unless `reader` is given."},
        "type": {"enum": list(get_args(EventType)), "description": "A reader may imply it."},
        "reader": {"type": "string", "description": "The id of one of the site's readers."},
    },
    [],
    {"track": "101", "time": "2026-03-02T17:05:00+01:00", "zone": "server-room", "type": "enter"},
)
