"""The embedded stack: real PostgreSQL and Redis, and Tarry's processes, under one supervisor."""

from tarry_cli.stack.child import CannotStart, Child
from tarry_cli.stack.programs import CannotInstall
from tarry_cli.stack.servers import Servers
from tarry_cli.stack.stack import PortInUse, Stack
from tarry_cli.stack.supervisor import DirectoryInUse, Supervisor

__all__ = [
    "CannotInstall",
    "CannotStart",
    "Child",
    "DirectoryInUse",
    "PortInUse",
    "Servers",
    "Stack",
    "Supervisor",
]
