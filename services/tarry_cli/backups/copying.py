"""From a database to a backup, and back."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO

from rich.progress import Progress
from sqlalchemy import Engine

from tarry.domain.errors import Conflict, Invalid, NotFound
from tarry.store import catalog, restoring, schema, snapshots
from tarry.store.catalog import Columns
from tarry_cli.backups import archive
from tarry_cli.backups.archive import Archive, Manifest, Table


def back_up(engine: Engine, file: IO[bytes], progress: Progress) -> Manifest:
    """An older schema is saved as it is, so that a backup can come before a migration."""
    bar = progress.add_task("Backing up", total=None)
    with snapshots.snapshot(engine) as db:
        taken_at = datetime.now(UTC)
        if (revision := schema.revision(db)) is None:
            raise NotFound("The database holds nothing of Tarry's, so there is nothing to back up.")
        tables = {
            name: Table(columns, snapshots.count(db, name))
            for name, columns in catalog.tables(db).items()
        }
        sequences = {name: snapshots.last_number(db, name) for name in catalog.sequences(db)}
        manifest = Manifest(archive.FORMAT, revision, version("tarry"), taken_at, tables, sequences)
        progress.update(bar, total=manifest.rows)

        def save(name: str, write: archive.Write) -> None:
            def take(block: bytearray, rows: int) -> None:
                write(block)
                progress.advance(bar, rows)

            snapshots.read(db, name, tables[name].columns, take)

        archive.write(file, manifest, save)
    return manifest


def restore(engine: Engine, backup: Archive, progress: Progress) -> list[str]:
    """Return the tables that were left out, which someone had put beside Tarry's own."""
    manifest, done = backup.manifest, 0
    total = manifest.rows + 1  # The last stands for the work after the copying.
    bar = progress.add_task("Restoring", total=total)
    with restoring.restoring(engine, manifest.revision, manifest.sequences) as db:
        known = catalog.tables(db)
        for name, table in manifest.tables.items():
            if name not in known:
                continue
            _refuse_other_columns(name, table.columns, known[name])

            def show(share: float, before: int = done, rows: int = table.rows) -> None:
                progress.update(bar, completed=before + share * rows)

            written = restoring.write(db, name, table.columns, backup.blocks(name, show))
            if written != table.rows:
                raise Invalid(
                    f"{backup.path} is damaged: {name} has {written} rows and should have "
                    f"{table.rows}. Nothing was restored."
                )
            done += written
    progress.update(bar, completed=total)
    return [name for name in manifest.tables if name not in known]


def _refuse_other_columns(table: str, saved: Columns, known: Columns) -> None:
    if strange := [name for name, type_ in saved.items() if known.get(name) != type_]:
        raise Conflict(
            f"The backup's {table} has columns that its schema does not: {', '.join(strange)}. "
            "Its database had been altered. Nothing was restored."
        )
