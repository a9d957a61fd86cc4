"""Which sources and which moment a caller is looking at."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from fastapi import Depends, Query
from sqlalchemy import Connection

from tarry.domain.errors import Invalid, NotFound
from tarry.domain.settings import Slug
from tarry.domain.sites import Site
from tarry.domain.sources import Source
from tarry.domain.times import DAY, Micros, from_datetime, local_date
from tarry.projection.writer import Writer
from tarry.store import sources, states
from tarry.web.parameters import Time


async def _instant(
    at: Annotated[
        Time | None,
        Query(description="Default: now, or the site's newest event if that is over a day old."),
    ] = None,
) -> Micros | None:
    return from_datetime(at) if at else None


At = Annotated[Micros | None, Depends(_instant)]
OnDay = Annotated[
    date | None,
    Query(
        ge=date(1970, 1, 2),
        le=date(2200, 1, 1),
        description="A local date. Default: that of the site's newest event.",
    ),
]
OneSource = Annotated[Slug | None, Query(description="Default: all.")]


@dataclass(frozen=True)
class Viewing:
    site: Site
    sources: dict[str, Source]
    now: Micros

    @classmethod
    def of(cls, db: Connection, sites: Writer, name: str) -> "Viewing":
        site = sites.site(db, name)
        return cls(site, sources.load(db, site.id), states.read(db, name).now)

    @property
    def newest(self) -> Micros:
        return max((each.newest or 0 for each in self.sources.values()), default=0) or self.now

    @property
    def newest_day(self) -> date:
        return local_date(self.newest, self.site.settings.timezone)

    @property
    def is_live(self) -> bool:
        return self.newest > self.now - DAY

    def moments(self, asked: Micros | None) -> dict[int, Micros]:
        """By source. Now is what its own clock shows, so a camera that lags is still seen."""
        if asked is None and self.is_live:
            return {each.id: each.clock_at(self.now) for each in self.sources.values()}
        at = self.newest if asked is None else asked
        return {each.id: at for each in self.sources.values()}

    def moment(self, asked: Micros | None) -> Micros:
        latest = max(self.moments(asked).values(), default=0)
        return asked if asked is not None else latest or self.now

    def cameras(self, name: str | None) -> dict[int, Source]:
        """The named source, or all that have positions, by id."""
        if name is None:
            return {each.id: each for each in self.sources.values() if each.has_positions}
        if name not in self.sources:
            raise NotFound(f"There is no source {name!r}.")
        return {self.sources[name].id: self.sources[name]}

    def scene(self, name: str | None) -> dict[int, Source]:
        """Like `cameras`, for a result that would mix their coordinates."""
        cameras = self.cameras(name)
        if self.site.settings.units == "px" and len(cameras) > 1:
            raise Invalid("source: it is needed, because the site is in pixels and has several.")
        return cameras
