"""What an operator sees of a process."""

import json

from prometheus_client.parser import text_string_to_metric_families


class Scrape:
    def __init__(self, http):
        answer = http.get("/metrics")
        assert answer.status_code == 200, answer.text
        self.text = answer.text
        families = text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of all that match."""
        named = (each for each in self.samples if each.name == f"tarry_{name}")
        return sum(each.value for each in named if labels.items() <= each.labels.items())


def log_text(running, name):
    return (running.directory / "logs" / f"{name}.log").read_text()


def lines(running, name, **wanted):
    """It fails on any line that is not JSON."""
    whole = log_text(running, name).rpartition("\n")[0]
    parsed = map(json.loads, whole.splitlines())
    return [line for line in parsed if wanted.items() <= line.items()]
