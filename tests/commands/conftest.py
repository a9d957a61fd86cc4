from datetime import date

import pytest

from tarry_cli import detect, site_file
from tarry_cli.client import Client
from tarry_cli.progress import bars
from tarry_cli.upload import Files
from tests.running import ADMIN_KEY


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def client(tarry):
    with Client(tarry.url, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def detected(client, site_name, write):
    """`tarry detect` on the stack of the tests, which saves starting one for each."""

    def run(site_text, train_until, *paths, source=None):
        site = site_file.read(write("site.yaml", f"name: {site_name}\n{site_text}"))
        until = date.fromisoformat(train_until)
        with bars() as progress:
            files = Files(paths, site.files.reading(site.timezone), source)
            return detect.detect(client, files, site, until, progress)

    return run
