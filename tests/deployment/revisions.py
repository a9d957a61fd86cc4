"""A later release of Tarry, as far as its migrations go."""

import shutil

from tarry.store import schema

_LATER = """
from alembic import op

revision, down_revision = "later", {head!r}


def upgrade():
    op.execute("ALTER TABLE feed RENAME body TO record")
    op.execute("CREATE TABLE site_counts AS SELECT count(*) AS sites FROM sites")
"""


def move_to_a_later_release(monkeypatch, tmp_path):
    migrations = shutil.copytree(schema._MIGRATIONS, tmp_path / "migrations")
    (migrations / "versions/later.py").write_text(_LATER.format(head=schema.revisions()[-1]))
    monkeypatch.setattr(schema, "_MIGRATIONS", migrations)


def sql(engine, statement):
    with engine.begin() as db:
        result = db.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None
