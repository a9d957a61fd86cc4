"""An installed Tarry has all that a checkout has."""

from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    [built] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(built) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {
        file.relative_to(folder).as_posix()
        for folder in (ROOT / "shared", ROOT / "services")
        for file in folder.glob("tarry*/**/*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert packed == sources
    assert {".sql", ".html", ".js", ".css", ".svg"} <= {Path(name).suffix for name in packed}
