"""Tables in which each row names its source."""

import polars as pl

from tarry.domain.errors import TooLarge
from tarry.domain.names import Names, as_slug
from tarry.projection.receipts import Delivery
from tarry.projection.writer import Writer
from tarry.store import sources

MAX_NAMED = 1000


def split(writer: Writer, site: str, rows: pl.DataFrame, default: str) -> list[Delivery]:
    """A delivery for each source. `default` takes the rows that name none."""
    spelled = rows["source"].drop_nulls().unique(maintain_order=True)
    if len(spelled) > MAX_NAMED:
        raise TooLarge(
            f"The rows name more than {MAX_NAMED:,} sources. If that column is something else, "
            "leave it out with column (--column) set to source=."
        )
    known = Names(_known(writer, site))
    names = {each: known.find(each) or as_slug(each) for each in spelled}
    named = pl.col("source").replace(names).fill_null(default)
    parts = rows.with_columns(named).partition_by("source", as_dict=True, include_key=False)
    return [Delivery(name, part) for (name,), part in parts.items()]


def _known(writer: Writer, name: str) -> set[str]:
    """Only those that an admin has named: the others would depend on which file came first."""
    with writer.engine.begin() as db:
        site = writer.site(db, name)
        configured = {name for name, each in sources.load(db, site.id).items() if each.version}
    return configured.union(*(zone.settings.sources or () for zone in site.zones.values()))
