import stat
import subprocess

import pytest

from tarry_cli.stack import env_file


@pytest.mark.parametrize(
    "value", ["http://[::1]:80", "postgresql://u:it's $x@db/t?a=1&b=2", "two words # ~", ""]
)
def test_a_shell_and_tarry_both_read_back_what_was_written(tmp_path, value):
    path = tmp_path / "tarry.env"
    env_file.write(path, {"VALUE": value})
    shell = ["sh", "-c", '. "$0"; printf %s "$VALUE"', path]

    assert subprocess.check_output(shell, text=True) == value
    assert env_file.read(path) == {"VALUE": value}


def test_an_embedded_url_is_written_bare_in_a_file_only_its_owner_reads(tmp_path):
    path = tmp_path / "tarry.env"
    path.touch(0o644)
    env_file.write(path, {"URL": "postgresql://tarry@:5432/tarry?host=/data/sockets"})

    assert path.read_text() == "URL=postgresql://tarry@:5432/tarry?host=/data/sockets\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
