"""Which column of a table holds which field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import shown
from tarry_ingestion.formats.layouts import Layout, needs

# Best first, since a table may have several: beside `badge`, an `id` numbers the rows.
_NAMES = {
    "track": "track trackid trackerid trackingid badge badgeid badgenumber card cardid cardnumber "
    "tag tagid objectid personid person userid user id",
    "time": "time timestamp datetime eventtime ts t epoch unixtime timems timestampms",
    "date": "date eventdate",
    "class": "class classname objectclass role category label",
    "zone": "zone zoneid zonename room area door location",
    "type": "type eventtype event action",
    **{
        axis: f"{axis} {axis}m {axis}px pos{axis} {axis}pos position{axis} {axis}position "
        f"{axis}coord {axis}coordinate"
        for axis in "xyz"
    },
}
_IN_UTC = re.compile("(?:utc|gmt)$")


@dataclass(frozen=True)
class Header:
    layout: Layout
    cells: Sequence[str]
    places: dict[str, int]
    """The column of each field that the table has, and of `date` if that is apart from `time`."""

    @classmethod
    def of(cls, cells: Sequence[str], layout: Layout) -> "Header":
        """Capitals, spaces and punctuation in names do not count."""
        names = [_bare(cell) for cell in cells]
        places = {}
        for field in (*layout.fields, "date"):
            name = next((name for name in _NAMES[field].split() if name in names), None)
            if name:
                places[field] = names.index(name)
        if "date" in places and "time" not in places:
            places["time"] = places.pop("date")
        return cls(layout, cells, places)

    @property
    def lacking(self) -> list[str]:
        return self.layout.lacking(self.places)

    @property
    def in_utc(self) -> bool:
        return bool(_IN_UTC.search(_letters(self.cells[self.places["time"]])))

    def refuse_repeats(self) -> None:
        names = [_bare(cell) for cell in self.cells]
        for field, place in self.places.items():
            if names.count(names[place]) > 1:
                raise Invalid(
                    f"Two columns are called {shown(self.cells[place])}, and either could be "
                    f"{field}. Rename or remove one."
                )


def not_found(nearest: Header, layouts: Sequence[Layout]) -> Invalid:
    return Invalid(
        f"No column is named for {', '.join(nearest.lacking)} ({needs(layouts)}). "
        f"The line most like a header has {', '.join(map(shown, nearest.cells[:12]))}."
    )


def _bare(cell: str) -> str:
    return _IN_UTC.sub("", _letters(cell))


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())
