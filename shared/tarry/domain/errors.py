"""Refusals whose message is meant for the user. Anything else that is raised is a fault."""


class Refusal(Exception):
    """The message names the cause and, where there is one, the way out."""


class Invalid(Refusal):
    """The input cannot be used as it is."""


class NotFound(Refusal):
    """The input names something that does not exist."""


class Conflict(Refusal):
    """The input is fine, but not in the present state of things."""


class TooLarge(Refusal):
    """The input is past a stated limit."""
