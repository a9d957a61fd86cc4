"""What callers ask of a job."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from tarry.domain.learning import days_between
from tarry.domain.scenes import Naming
from tarry.domain.settings import Settings, Slug
from tarry.domain.zones import Budget

MAX_DAYS = 1100

Day = Annotated[date, Field(ge=date(1970, 1, 2), le=date(2200, 1, 1))]


class Days(Settings):
    """Local dates, both included."""

    from_: Day = Field(alias="from")
    to: Day

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.from_ > self.to:
            raise ValueError("from is later than to")
        if (self.to - self.from_).days >= MAX_DAYS:
            raise ValueError(f"from and to must be under {MAX_DAYS} days apart")
        return self


class TrainingDays(Days):
    exclude: list[Day] = Field(
        [], max_length=MAX_DAYS, description="Not normal days. Nightly trainings skip them too."
    )

    def chosen(self) -> list[date]:
        excluded = set(self.exclude)
        return [day for day in days_between(self.from_, self.to) if day not in excluded]


class BacktestDays(Days):
    zone: Slug | None = Field(None, description="Only this zone's rules. Default: all rules.")
    budget: Budget | None = Field(
        None, description="False alerts a week to try for the zone, unsaved."
    )

    @model_validator(mode="after")
    def _tries_one_zone(self) -> Self:
        if self.budget and not self.zone:
            raise ValueError("budget needs a zone")
        return self


class NamingRequest(Settings):
    rule: str
    model: int
    source: str | None
    cluster: int
    naming: Naming
    actor: str
