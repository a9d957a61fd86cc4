"""What a poller asks of the feed, and the page that it gets."""

from typing import Literal, NamedTuple

import msgspec

from tarry.domain.times import Micros
from tarry.projection.writer import Writer
from tarry.store import feed
from tarry.web.paging import encode_cursor
from tarry_alerting import formats

Shape = Literal["page", "array", "lines"]


class Pull(NamedTuple):
    site: str | None
    reach: tuple[str, ...] | None
    """The key's sites."""
    after: int | None
    since: Micros | None
    until: Micros | None
    limit: int
    format: str
    shape: Shape
    base: str
    """What links start with."""

    @property
    def sites(self) -> tuple[str, ...] | None:
        return (self.site,) if self.site else self.reach


class Answer(NamedTuple):
    body: bytes
    media_type: str
    last_id: int
    has_more: bool
    is_empty: bool

    @property
    def cursor(self) -> str:
        return encode_cursor(self.last_id)


def answer(writer: Writer, pull: Pull) -> Answer:
    if pull.until is not None:
        with writer.engine.begin() as db:
            feed.await_writers(db)
    with writer.engine.begin() as db:
        after = (pull.after or 0) if pull.since is None else feed.last_before(db, pull.since)
        last = feed.END if pull.until is None else feed.last_before(db, pull.until)
        entries = feed.read(db, pull.sites, after, pull.limit + 1, last)
        if pull.site and not entries and pull.after is None:
            writer.site(db, pull.site)  # A misspelt name must not look like a quiet site.
    shown, has_more = entries[: pull.limit], len(entries) > pull.limit
    last_id = shown[-1].id if shown else after
    items = [formats.show(pull.format, entry, pull.base) for entry in shown]
    if pull.shape == "lines":
        body = b"".join(formats.encode(item) + b"\n" for item in items)
        return Answer(body, "text/plain", last_id, has_more, not shown)
    page = {"items": items, "next_cursor": encode_cursor(last_id), "has_more": has_more}
    body = msgspec.json.encode(page if pull.shape == "page" else items)
    return Answer(body, "application/json", last_id, has_more, not shown)
