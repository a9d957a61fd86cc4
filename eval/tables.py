"""Results as Markdown."""

from collections.abc import Iterable
from pathlib import Path

Target = tuple[str, str, str, bool]
"""The data, what is wanted, what was measured, and whether that meets it."""


def present(folder: Path) -> bool:
    if not folder.is_dir():
        print(f"Skipped {folder.name}: there is no {folder}. TARRY_DATA_DIR names its parent.\n")
    return folder.is_dir()


def print_table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [" | ".join(map(str, row)) for row in (header, ["---"] * len(header), *rows)]
    print(f"### {title}\n", *(f"| {line} |" for line in lines), "", sep="\n", flush=True)


def print_targets(title: str, targets: Iterable[Target]) -> None:
    rows = [(*target[:3], "met" if target[3] else "**missed**") for target in targets]
    print_table(title, ["Data", "Target", "Measured", ""], rows)
