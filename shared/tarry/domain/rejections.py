"""A row that was turned away while the good rows beside it were kept."""

import msgspec


class Rejection(msgspec.Struct, frozen=True):
    row: int
    """From 0, among the data rows of the request or file."""
    reason: str
