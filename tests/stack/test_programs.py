import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tarry_cli.stack import CannotInstall, programs


def put_programs_in(prefix):
    (prefix / "bin").mkdir(parents=True)
    for name in programs.PROGRAMS:
        (prefix / "bin" / name).touch(0o755)


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    """Stands in for conda-forge. The first test that starts servers installs the real ones."""
    done = []

    async def download(prefix, downloads, final_prefix):
        await asyncio.sleep(0.05)
        put_programs_in(prefix)
        done.append(final_prefix)

    monkeypatch.setenv("TARRY_PROGRAMS_DIR", str(tmp_path))
    monkeypatch.setattr(programs, "_download", download)
    return done


def test_starts_that_coincide_install_once_and_say_so(downloads, capsys):
    with ThreadPoolExecutor() as pool:
        prefixes = set(pool.map(lambda _: programs.find_or_install(), range(4)))

    assert list(prefixes) == downloads
    assert "from conda-forge" in capsys.readouterr().err


def test_a_directory_that_holds_the_programs_is_used_as_it_is(tmp_path, downloads):
    put_programs_in(tmp_path)

    assert programs.find_or_install() == tmp_path
    assert downloads == []


def test_an_install_that_was_killed_is_begun_afresh(tmp_path, downloads):
    put_programs_in(tmp_path / "postgresql-18.partial/prefix")

    assert [programs.find_or_install()] == downloads
    assert not (tmp_path / "postgresql-18.partial").exists()


def test_a_failed_install_names_its_cause_and_is_never_taken_for_a_whole_one(monkeypatch):
    async def break_off(prefix, downloads, final_prefix):
        put_programs_in(prefix)
        raise RuntimeError("connection reset")

    monkeypatch.setattr(programs, "_download", break_off)
    for _ in range(2):
        with pytest.raises(CannotInstall, match=r"(?s)connection reset.*TARRY_DATABASE_URL"):
            programs.find_or_install()
