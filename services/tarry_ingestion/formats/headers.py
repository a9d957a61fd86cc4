"""Which column of a table holds which field."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tarry.domain.errors import Invalid
from tarry_ingestion.formats.batches import shown
from tarry_ingestion.formats.layouts import Layout, needs
from tarry_ingestion.formats.reading import Reading

MAX_TITLE_LINES = 100
JOINER = "/"
"""Between the names of columns that make one field together, and between their values."""

# Best first, since a table may have several: beside `badge`, an `id` numbers the rows.
_NAMES = {
    "track": "track trackid trackerid trackingid badge badgeid badgenumber badgeno card cardid "
    "cardnumber cardnum cardno credential credentialid credentialtoken proxid tag tagid objectid "
    "personid person employeeid empid userid user id",
    "time": "time timestamp datetime eventtime ts t epoch unixtime timems timestampms "
    "localtime serverutc",
    "date": "date eventdate",
    "start": "start starttime startedat begin entered enteredat entrytime entertime timein arrival",
    "end": "end endtime endedat exited exitedat exittime timeout departure",
    "seconds": "seconds durations durationsec durationseconds dwells dwellseconds dwelltimes",
    "class": "class classname objectclass role category label",
    "source": "source sourceid camera cameraid cameraname cam camid sensor sensorid",
    "zone": "zone zoneid zonename room area location",
    "reader": "reader readerid readername readerdesc deviceid/doorid controllerid/doorid door "
    "doorname doorid accesspoint accesspointtoken secondaryobjectname",
    "type": "type eventtype event action eventdescription",
    "direction": "directiontext direction inout",
    "result": "result accessresult outcome accessgranted granted decision evdescr messagetype",
    "status": "status eventstatus accessstatus",
    **{
        axis: f"{axis} {axis}m {axis}px pos{axis} {axis}pos position{axis} {axis}position "
        f"{axis}coord {axis}coordinate"
        for axis in "xyz"
    },
}
# These names mean other things too, so they count only in a table that has no other sign.
_MAYBE_RESULT = ("description", "message")
_UTC = re.compile("^utc|(?:utc|gmt)$")

Place = TypeVar("Place")


class NoHeader(Invalid):
    """No row names the columns that are needed."""


@dataclass(frozen=True)
class Header:
    layout: Layout
    cells: Sequence[str]
    places: dict[str, int]
    """The column of each field that the table has. Further ones are `reader/1`, `reader/2`…"""
    unfound: Sequence[str]
    """The fields that the user has mapped to columns that are not there."""

    @classmethod
    def of(cls, cells: Sequence[str], layout: Layout, reading: Reading) -> "Header":
        """Capitals, spaces and punctuation in names do not count."""
        fields = (*layout.fields, *layout.extras)
        mapped = {field: names for field in fields if (names := reading.names_for(field))}
        columns = _index(cells, ())
        found = {field: _find(map(_bare, names), columns) for field, names in mapped.items()}
        unfound = [field for field in mapped if not found[field] and "" not in mapped[field]]
        free = _index(cells, [place for places in found.values() for place in places])
        found |= {f: _find(_NAMES[f].split(), free) for f in fields if f not in mapped}
        if "result" in fields and "result" not in mapped and not (found["result"] or found["type"]):
            found["result"] = found.pop("status") or _find(_MAYBE_RESULT, free)
        if found.get("time") == []:
            found["time"] = found.pop("date")
        places = {
            f"{field}{JOINER}{number}" if number else field: place
            for field, each in found.items()
            for number, place in enumerate(each)
        }
        return cls(layout, cells, places, unfound)

    @property
    def lacking(self) -> list[str]:
        return list(dict.fromkeys([*self.unfound, *self.layout.lacking(self.places)]))

    def in_utc(self, field: str) -> bool:
        return field in self.places and bool(_UTC.search(_letters(self.cells[self.places[field]])))

    def refuse_repeats(self) -> None:
        names = [_letters(cell) for cell in self.cells]
        for field, place in self.places.items():
            if names.count(names[place]) > 1:
                raise Invalid(
                    f"Two columns are called {shown(self.cells[place])}, and either could be "
                    f"{field}. Rename or remove one."
                )


def first_usable(
    candidates: Iterable[tuple[Sequence[str], Place]], layouts: Sequence[Layout], reading: Reading
) -> tuple[Header, Place]:
    """The first row that names all the fields of a layout, and where the caller found it."""
    nearest = None
    for cells, place in candidates:
        for layout in layouts:
            header = Header.of(cells, layout, reading)
            if not header.lacking:
                header.refuse_repeats()
                return header, place
            if nearest is None or _fit(header) > _fit(nearest):
                nearest = header
    if nearest is None:
        raise NoHeader("The table is empty. It needs at least a header that names its columns.")
    raise NoHeader(
        f"No column is named for {', '.join(nearest.lacking)} ({needs(layouts)}). "
        f"The names most like a header are {', '.join(map(shown, nearest.cells[:12]))}. "
        f"Say which to use with column (--column), as in {nearest.lacking[0]}=NAME."
    )


def _fit(header: Header) -> tuple[int, int, int]:
    return len(header.places), -len(header.lacking), len(header.cells)


def _index(cells: Sequence[str], taken: Sequence[int]) -> dict[str, int]:
    """Each column by its bare name, and also without a `UTC` that the name may have."""
    names = [(_letters(cell), place) for place, cell in enumerate(cells) if place not in taken]
    index = {name: place for name, place in reversed(names) if name}
    return {_UTC.sub("", name): place for name, place in index.items()} | index


def _find(names: Iterable[str], columns: dict[str, int]) -> list[int]:
    for name in filter(None, names):
        for parts in ([name.replace(JOINER, "")], name.split(JOINER)):
            if all(part in columns for part in parts):
                return [columns[part] for part in parts]
    return []


def _bare(mapped: str) -> str:
    return JOINER.join(map(_letters, mapped.split(JOINER)))


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())
