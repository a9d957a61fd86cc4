"""Which revision of the schema a database has, and bringing it up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine

from tarry.domain.errors import Conflict
from tarry.store import timescale
from tarry.store.locks import Lock, take

_MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """All that this release knows, oldest first."""
    return [script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()][::-1]


def revision(db: Connection) -> str | None:
    """None if there is no schema yet. One from a newer release is refused."""
    current = MigrationContext.configure(db).get_current_revision()
    if current and current not in revisions():
        raise Conflict(f"The database has schema {current}, from a newer Tarry. Upgrade Tarry.")
    return current


def check(engine: Engine) -> None:
    """Refuse any schema but the one that this release was written for."""
    with engine.begin() as db:
        current, needed = revision(db), revisions()[-1]
    if current is None:
        raise Conflict("The database has no schema yet. Run `tarry migrate`.")
    if current != needed:
        raise Conflict(
            f"The database has schema {current}, and this Tarry needs {needed}. "
            "Run `tarry backup`, then `tarry migrate`."
        )


def migrate(engine: Engine) -> None:
    """Safe to run again, and from several processes at once."""
    with engine.begin() as db:
        upgrade(db, revisions()[-1])


def upgrade(db: Connection, target: str) -> None:
    """Within the caller's transaction, so a failure leaves the schema as it was."""
    take(db, Lock.SCHEMA)
    revision(db)
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)
    if target == revisions()[-1]:  # What it does is written for the newest schema alone.
        timescale.adopt(db)
