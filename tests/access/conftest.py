from tests.commands.conftest import client, write
from tests.routes.conftest import alert, new_key, room

__all__ = ["alert", "client", "new_key", "room", "write"]
