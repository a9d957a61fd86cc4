"""`tarry demo`."""

import re

from tests.commands.running import command, output


def test_both_attacks_are_caught_while_the_intruder_is_there_with_fewer_other_alerts():
    feed, _, results = output(command("demo")).partition("\nTarry:\n")
    ours, _, papers = results.partition("The paper's")
    # An attack counts as caught only by an alert dated before the intruder left.
    caught = re.findall(r"Caught the attack at (\S+)", ours)
    assert len(caught) == 2
    assert all(re.search(rf"opened .* {zone} ", feed) for zone in caught)
    others = [int(re.search(r"Other alerts.*: (\d+)", part)[1]) for part in (ours, papers)]
    assert others[0] < others[1]
