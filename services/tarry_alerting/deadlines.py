"""What happens when nothing arrives: visits end, stays pass their limits, sources fall silent."""

import logging
from contextlib import suppress

from tarry.domain.errors import NotFound
from tarry.projection.writer import Writer
from tarry.store import states
from tarry.store.database import UNAVAILABLE

logger = logging.getLogger(__name__)


def meet(writer: Writer) -> None:
    """Every write applies the clocks, so a write with nothing in it is all that it takes."""
    with writer.engine.begin() as db:
        awake = states.awake(db)
    for site in awake:
        try:
            with suppress(NotFound), writer.writing(site):
                pass
        except UNAVAILABLE:
            raise
        except Exception:
            logger.exception("The deadlines of site %s could not be met.", site)
