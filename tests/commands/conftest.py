from datetime import date

import pytest

from tarry_cli import detect, site_file
from tarry_cli.client import Client
from tarry_cli.progress import bars
from tarry_ingestion.formats import Reading
from tests.running import ADMIN_KEY


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def detected(tarry, site_name, write):
    """`tarry detect` on the stack of the tests, which saves starting one for each."""

    def run(site_text, train_until, *files):
        site = site_file.read(write("site.yaml", f"name: {site_name}\n{site_text}"))
        until = date.fromisoformat(train_until)
        with Client(tarry.url, ADMIN_KEY) as client, bars() as progress:
            return detect.detect(client, files, site, Reading(site.timezone), until, progress)

    return run
