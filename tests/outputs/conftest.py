from tests.routes.conftest import alert, new_key, room

__all__ = ["alert", "new_key", "room"]
