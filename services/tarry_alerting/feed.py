"""The feed that SIEMs pull."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from tarry.domain.settings import Slug
from tarry.store import feed
from tarry.web.access import Reader
from tarry.web.paging import Number, Page, Paged, encode_cursor
from tarry.web.parameters import Sites
from tarry.web.records import RecordView, show_record

router = APIRouter(tags=["alerts"])


class FeedPage(Page[RecordView]):
    next_cursor: str = Field(description="Never null: an empty page repeats it.")


@router.get("/alerts/feed")
def read_feed(
    caller: Reader,
    sites: Sites,
    paging: Paged,
    site: Slug | None = None,
    format: Literal["json"] = "json",
) -> FeedPage:
    """Every change to every alert, in the order of commit. A cursor never skips or repeats one."""
    caller.require("read", site)
    after = paging.after(Number) or 0
    with sites.engine.begin() as db:
        entries = feed.read(db, [site] if site else caller.sites, after, paging.fetch)
        if site and not entries and not after:
            sites.site(db, site)  # A misspelt name must not look like a quiet site.
    shown = entries[: paging.limit]
    return FeedPage(
        items=[show_record(*entry) for entry in shown],
        next_cursor=encode_cursor(shown[-1].id if shown else after),
        has_more=len(entries) > paging.limit,
    )
