"""A short `make chaos`."""

import pytest

from chaos.kills import KINDS
from chaos.run import run


@pytest.mark.slow
def test_killing_every_kind_of_process_under_load_does_no_harm(tmp_path):
    facts, faults = run(tmp_path, seed=1, kill_count=len(KINDS) + 1)
    assert {name: found for name, found in faults.items() if found} == {}
    assert facts["alerts expected"] > 10
