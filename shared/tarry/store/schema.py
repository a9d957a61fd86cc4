"""Brings a database's schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine

from tarry.domain.errors import Conflict
from tarry.store import timescale
from tarry.store.locks import Lock, take


def migrate(engine: Engine) -> None:
    """Safe to run again, and from several processes at once."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with engine.begin() as db:
        take(db, Lock.SCHEMA)
        current = MigrationContext.configure(db).get_current_revision()
        if current and current not in known:
            raise Conflict(f"The database has schema {current}, from a newer Tarry. Upgrade Tarry.")
        config.attributes["connection"] = db
        command.upgrade(config, "head")
        timescale.adopt(db)
