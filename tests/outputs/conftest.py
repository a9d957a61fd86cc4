import os
from pathlib import Path

import pytest

from tests.outputs.receiver import Receiver
from tests.routes.conftest import alert, new_key, room

__all__ = ["alert", "new_key", "room"]


@pytest.fixture(scope="session")
def receiver(tarry):
    with Receiver(tarry.hook_socket.dup()) as receiver:
        yield receiver


@pytest.fixture(scope="session")
def published():
    """The folder of the formats' own schemas and samples."""
    if not (folder := os.environ.get("TARRY_FORMATS_DIR")):
        pytest.skip("Set TARRY_FORMATS_DIR to the folder with the published schemas.")
    return Path(folder)
