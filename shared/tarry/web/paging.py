"""Lists come in pages, each with a cursor for the next."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from fastapi import Depends, Query
from pydantic import BaseModel

from tarry.domain.errors import Invalid
from tarry.domain.times import FOREVER

MAX_LIMIT = 1000

Item = TypeVar("Item")
Row = TypeVar("Row")

# What cursors are made of. The bounds keep a forged one within what the database takes.
Number = Annotated[int, msgspec.Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
Instant = Annotated[int, msgspec.Meta(ge=0, le=FOREVER)]
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    has_more: bool


@dataclass(frozen=True)
class Paging:
    cursor: str
    limit: int

    @property
    def fetch(self) -> int:
        """One more than a page holds, which shows whether there is another."""
        return self.limit + 1

    def after(self, shape: Any) -> Any:
        """The key of the last item that the caller has seen, or None at the start."""
        if not self.cursor:
            return None
        try:
            return msgspec.json.decode(base64.urlsafe_b64decode(self.cursor + "=="), type=shape)
        except (ValueError, msgspec.DecodeError):
            raise Invalid("after: this is not a `next_cursor` of this list.") from None

    def page(
        self, rows: Sequence[Row], key: Callable[[Row], object], show: Callable[[Row], Item]
    ) -> Page[Item]:
        shown, has_more = rows[: self.limit], len(rows) > self.limit
        cursor = encode_cursor(key(shown[-1])) if has_more else None
        return Page(items=[show(row) for row in shown], next_cursor=cursor, has_more=has_more)

    def by_name(self, names: Iterable[str], show: Callable[[str], Item]) -> Page[Item]:
        after = self.after(Name) or ""
        return self.page(sorted(name for name in names if name > after), str, show)


def encode_cursor(key: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(key)).decode().rstrip("=")


async def _paging(
    after: Annotated[str, Query(max_length=1000, description="A page's `next_cursor`.")] = "",
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = MAX_LIMIT,
) -> Paging:
    return Paging(after, limit)


Paged = Annotated[Paging, Depends(_paging)]
