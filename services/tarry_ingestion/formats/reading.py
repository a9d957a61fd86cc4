"""What the user says about things that a file leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from tarry.domain.settings import Settings
from tarry.domain.sites import Timezone
from tarry_ingestion.formats.layouts import FIELDS

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]
RepeatedHour = Literal["first", "second"]
LengthUnit = Literal["m", "cm", "mm", "ft"]


@dataclass(frozen=True)
class Reading:
    timezone: str
    """The zone of times in a table that have no offset."""
    date_order: DateOrder | None = None
    """How to read 03/04/2026. Without it, the table's other dates must settle that."""
    decimal_mark: DecimalMark | None = None
    """How to read 1,234. Without it, the table's other numbers must settle that."""
    repeated_hour: RepeatedHour | None = None
    """Which pass a local time means, in the hour that comes twice when clocks go back."""
    length_unit: LengthUnit | None = None
    column: Sequence[str] = ()
    """Each is `field=name`."""
    json_as_table: bool = False
    """Whether JSON may have other systems' names and times, as a table may."""

    def names_for(self, field: str) -> list[str]:
        """The columns that the user offers for a field, best first. An empty one means none."""
        pairs = (each.partition("=") for each in self.column)
        return [name.strip() for mapped, _, name in pairs if mapped.strip() == field]


def _maps_a_field(mapping: str) -> str:
    field, equals, _ = mapping.partition("=")
    if not equals or field.strip() not in FIELDS:
        raise ValueError(f"must be FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}")
    return mapping


class ReadingOptions(Settings):
    """The same on the command line, in a site file and in a request's query."""

    timezone: Timezone | None = Field(None, description="Of local times. Default: the site's.")
    date_order: DateOrder | None = Field(None, description="For 03/04/2026.")
    decimal_mark: DecimalMark | None = Field(None, description="For 1,234.")
    repeated_hour: RepeatedHour | None = Field(None, description="For when clocks go back.")
    length_unit: LengthUnit | None = Field(None, description="Of x, y and z, to make metres.")
    column: list[Annotated[str, Field(max_length=300), AfterValidator(_maps_a_field)]] = Field(
        [], max_length=50, description="`field=name`, for a column with an unusual name."
    )

    def reading(self, site_timezone: str, *, json_as_table: bool = False) -> Reading:
        return Reading(
            self.timezone or site_timezone,
            self.date_order,
            self.decimal_mark,
            self.repeated_hour,
            self.length_unit,
            self.column,
            json_as_table,
        )
