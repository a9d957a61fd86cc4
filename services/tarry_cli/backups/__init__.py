"""Backups: the file, and the way to it from a database and back."""

from tarry_cli.backups.archive import Archive, drafting
from tarry_cli.backups.copying import back_up, restore

__all__ = ["Archive", "back_up", "drafting", "restore"]
