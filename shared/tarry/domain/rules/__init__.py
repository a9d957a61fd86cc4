"""The kinds of rule. A new kind is a module with its settings and detector, and a name below."""

from typing import Annotated

from pydantic import Field

from tarry.domain.rules.badges import BadgeRule, DenialsRule
from tarry.domain.rules.forbidden import ForbiddenRule
from tarry.domain.rules.head_count import HeadCountRule
from tarry.domain.rules.key_metrics import BaselineRule, LimitRule
from tarry.domain.rules.movement import MovementRule
from tarry.domain.rules.tailgating import TailgatingRule

RuleSettings = Annotated[
    BaselineRule
    | LimitRule
    | ForbiddenRule
    | HeadCountRule
    | BadgeRule
    | DenialsRule
    | TailgatingRule
    | MovementRule,
    Field(discriminator="kind"),
]
