from tests.commands.conftest import client, write
from tests.outputs.conftest import receiver
from tests.routes.conftest import alert, new_key, room

__all__ = ["alert", "client", "new_key", "receiver", "room", "write"]
