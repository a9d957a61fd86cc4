"""`tarry demo`."""

import re
import subprocess
from itertools import takewhile
from pathlib import Path

import httpx

from tarry_cli.stack import env_file
from tests.api import bearer, ok
from tests.running import TARRY


def test_both_attacks_are_caught_with_fewer_other_alerts_and_the_console_stays_open():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen([*TARRY, "demo", "--serve"], **pipes) as demo:
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            url, file = re.search(r"open at (\S+)\n.* in (.+)", said).groups()
            key = env_file.read(Path(file))["TARRY_ADMIN_KEY"]
            with httpx.Client(base_url=url, headers=bearer(key), trust_env=False) as http:
                assert "<title>Tarry" in http.get("/").text
                assert ok(http.get("/v1/sites/office/plan"))["media_type"] == "image/png"
        finally:
            demo.terminate()
    assert (demo.returncode, key in said, Path(file).exists()) == (0, False, False)

    feed, _, results = said.partition("\nTarry:\n")
    ours, _, papers = results.partition("The paper's")
    # An attack counts as caught only by an alert dated before the intruder left.
    caught = re.findall(r"Caught the attack at (\S+)", ours)
    assert len(caught) == 2
    assert all(re.search(rf"opened .* {zone} ", feed) for zone in caught)
    others = [int(re.search(r"Other alerts.*: (\d+)", part)[1]) for part in (ours, papers)]
    assert others[0] < others[1]
