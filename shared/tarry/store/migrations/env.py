"""Alembic's entry point. `tarry.store.schema` hands it an open connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
