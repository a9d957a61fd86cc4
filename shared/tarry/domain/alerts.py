"""An alert's life, and the records by which the feed tells of it."""

from typing import Literal

import msgspec

from tarry.domain.incidents import Finding

Status = Literal["open", "acknowledged", "closed", "withdrawn", "silenced"]
Action = Literal["opened", "updated", "closed", "withdrawn"]

TEST_RULE = ":test"
"""That of an alert which was asked for, to check the wiring."""


class Alert(msgspec.Struct, frozen=True):
    id: str
    finding: Finding
    status: Status = "open"
    verdict: bool | None = None
    """Whether an operator found it true."""
    comment: str | None = None

    @property
    def is_test(self) -> bool:
        return self.finding.rule == TEST_RULE


class Record(msgspec.Struct, frozen=True):
    """An alert as it stood after one change."""

    action: Action
    alert: Alert
    actor: str | None = None
    """The key that made the change, unless events did."""
