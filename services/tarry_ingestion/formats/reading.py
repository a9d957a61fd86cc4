"""What the user says about things that a file leaves open."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Reading:
    timezone: str
    """The zone of times in a table that have no offset."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read 03/04/2026. Without it, the table's other dates must settle that."""
    decimal_mark: Literal["point", "comma"] | None = None
    """How to read 1,234. Without it, the table's other numbers must settle that."""
