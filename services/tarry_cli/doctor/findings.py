"""What a check has to say."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tarry_cli.alert_table import printable

_NAMED = 5


class Finding(NamedTuple):
    grade: Literal["ok", "skipped", "warning", "FAULT"]
    seen: str
    remedy: str = ""

    def shown(self, subject: str) -> str:
        lines = [f"{self.grade:<9}{subject:<13}{self.seen}"]
        if self.remedy:
            lines.append(f"{'':<22}{self.remedy}")
        return "\n".join(map(printable, lines))


Findings = Iterator[Finding]


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
