"""What every route that takes events in has in common."""

from collections.abc import Iterable

import msgspec
from fastapi import HTTPException, Response
from pydantic import Field

from tarry.domain.rejections import Rejection
from tarry.domain.settings import Settings, Slug
from tarry.projection.receipts import Receipt
from tarry.web.access import Caller
from tarry.web.problems import problem
from tarry_ingestion import counts


class Posting(Settings):
    source: Slug | None = Field(None, description="Default: the key's source, or `default`.")
    history: bool = Field(False, description="Needs `admin`. Such events never raise an alert.")

    def source_for(self, caller: Caller) -> str:
        """Refuses a caller who may not post so."""
        source = self.source or caller.source or "default"
        if caller.source not in (None, source):
            raise HTTPException(403, f"source: this key may only post as {caller.source}.")
        if self.history:
            caller.require("admin")
        return source


def reply(receipt: Receipt, unreadable: Iterable[Rejection]) -> Response:
    receipt.rejected = sorted([*unreadable, *receipt.rejected], key=lambda each: each.row)
    if receipt.rejected:
        counts.REJECTED.inc(len(receipt.rejected))
    if receipt.rejected and not receipt.accepted and not receipt.duplicates:
        first = receipt.rejected[0]
        detail = f"Every row was rejected. Row {first.row}: {first.reason}"
        return problem(422, detail, None, **msgspec.structs.asdict(receipt))
    return Response(msgspec.json.encode(receipt), media_type="application/json")
