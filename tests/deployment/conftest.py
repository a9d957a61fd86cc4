from contextlib import ExitStack

import pytest

from tarry.store.database import connect
from tests.running import scratch_database


@pytest.fixture
def new_database(server_url):
    """Makes empty ones, each an engine that also knows its `address`."""
    with ExitStack() as exits:

        def make():
            url = exits.enter_context(scratch_database(server_url))
            engine = connect(url)
            engine.address = url
            exits.callback(engine.dispose)
            return engine

        yield make
