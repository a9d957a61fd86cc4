"""CSV, with commas, semicolons, tabs or bars between its cells.

Lines are split here because CSV readers pad short rows, cannot say which line a row was on, and
let one stray quote swallow the rows below it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

import polars as pl

from tarry_ingestion.formats import headers, tables
from tarry_ingestion.formats.batches import Batch
from tarry_ingestion.formats.headers import Header
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

_SEPARATORS = ",;\t|"
_MAX_HEADER_CHARACTERS = 20_000
_MAX_ROW_LINES = 100
_QUOTED = r'"(?:[^"]|"")*"'
_EMPTY_ROW = r'^(?:[\s,;|]|"")*$'


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    header, (separator, line, text) = headers.first_usable(_top(source), layouts, reading)

    def cells() -> Iterator[Batch]:
        below = (block.filter(block["line"] > line) for block in source.blocks())
        for block in _rows(below, separator, len(header.cells)):
            # Files that were joined end to end repeat their header.
            skipped = block["text"].str.contains(_EMPTY_ROW) | (block["text"] == text)
            for rows in block.filter(~skipped).iter_slices(source.batch_rows):
                yield _split(rows, separator, header)

    return tables.read(cells, header, reading, point_is_usual=separator != ";")


def _top(source: Input) -> Iterator[tuple[list[str], tuple[str, int, str]]]:
    """The first lines' cells by each separator, with that and the line's number and text."""
    most = headers.MAX_TITLE_LINES + 1
    filled = (block.filter(~block["text"].str.contains(_EMPTY_ROW)) for block in source.blocks())
    top = (row for block in filled for row in block.head(most).iter_rows())
    for text, line, _ in islice(top, most):
        for separator in _SEPARATORS:
            cells = re.findall(_cell(separator), text[:_MAX_HEADER_CHARACTERS] + separator)
            yield [cell[:-1].strip().strip('"') for cell in cells], (separator, line, text)


def _cell(separator: str) -> str:
    """A pattern for one cell and the separator after it."""
    return f" *{_QUOTED} *[{separator}]|[^{separator}]*[{separator}]"


def _rows(blocks: Iterator[pl.DataFrame], separator: str, width: int) -> Iterator[pl.DataFrame]:
    """The blocks, with the lines of each row joined where a quoted cell has line breaks."""
    cell = f'(?: *{_QUOTED} *|[^"\n{separator}]*)'
    whole_row = f"^{cell}(?:[{separator}]{cell})*$"
    held = None
    for block in chain(blocks, [None]):
        is_last = block is None
        pieces = [piece for piece in (held, block) if piece is not None]
        if not pieces:
            return
        lines, held = pl.concat(pieces), None
        if lines["text"].str.contains('"', literal=True).any():
            lines, held = _join_lines(lines, separator, whole_row, width, is_last)
        yield lines


def _join_lines(
    lines: pl.DataFrame, separator: str, whole_row: str, width: int, is_last: bool
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The rows, and the last lines if the next block may go on with their row.

    A cell's line breaks lie between two lines with an odd count of quotes. They are joined only
    if that makes a sound row, so a stray quote costs no more than its own line.
    """
    texts = lines["text"]
    odd = (texts.str.count_matches('"', literal=True) % 2 == 1).arg_true().to_list()
    spans = [(a, b) for a, b in pairwise(odd) if b - a < _MAX_ROW_LINES]
    joined = pl.Series(["\n".join(texts[a : b + 1]) for a, b in spans], dtype=pl.String)
    counts = (joined + separator).str.count_matches(_cell(separator))
    sound = joined.str.contains(whole_row) & (counts == width)
    replaced: dict[int, str | None] = {}
    for (first, last), text, is_sound in zip(spans, joined, sound, strict=True):
        if is_sound and first not in replaced:
            replaced |= {first: text} | dict.fromkeys(range(first + 1, last + 1))
    if replaced:
        values = pl.Series(list(replaced.values()), dtype=pl.String)
        lines = lines.with_columns(texts.clone().scatter(list(replaced), values))
    if odd and not is_last and odd[-1] not in replaced and len(texts) - odd[-1] < _MAX_ROW_LINES:
        return lines[: odd[-1]].drop_nulls("text"), lines[odd[-1] :]
    return lines.drop_nulls("text"), None


def _split(rows: pl.DataFrame, separator: str, header: Header) -> Batch:
    texts, width = rows["text"], len(header.cells)
    has_quotes = texts.str.contains('"', literal=True).any()
    if has_quotes:
        cells = (texts + separator).str.extract_all(_cell(separator))
    else:
        cells = texts.str.split(separator)
    batch = Batch(header.layout, {}, rows["line"], rows["progress"][-1])
    counts = cells.list.len()
    ragged = counts != width
    for index in ragged.arg_true():
        batch.faults[index] = f"the header has {width} cells, but the row has {counts[index]}"

    for name, place in header.places.items():
        column = cells.list.get(place, null_on_oob=True).alias(name)
        if batch.faults:
            # Cells that may have slipped into another column must not settle a convention.
            column = column.set(ragged, None)
        if has_quotes:
            column = _unquote(batch, column.str.strip_suffix(separator).str.strip_chars())
        if not has_quotes or name not in ("track", "class", "zone"):
            column = column.str.strip_chars()
        batch.columns[name] = column.replace("", None) if column.min() == "" else column
    if "track" in batch.columns:
        _undo_floats(batch)
    return batch


def _undo_floats(batch: Batch) -> None:
    """Data frames save 101 as 101.0. Spreadsheets round long card numbers, which merges people."""
    tracks = batch.columns["track"]
    if tracks.str.contains(r"^[0-9]+(?:\.0$|[.,][0-9]+E\+)").any():
        rounded = tracks.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$")
        batch.reject("track", rounded, "was rounded by a spreadsheet; save that column as text")
        batch.columns["track"] = tracks.str.replace(r"^([0-9]+)\.0$", "$1")


def _unquote(batch: Batch, cells: pl.Series) -> pl.Series:
    batch.columns[cells.name] = cells
    quoted = cells.str.contains(f"^{_QUOTED}$").fill_null(False)
    batch.reject(cells.name, cells.str.starts_with('"') & ~quoted, "has a quote out of place")
    inner = cells.str.strip_prefix('"').str.strip_suffix('"')
    return inner.str.replace_all('""', '"', literal=True).zip_with(quoted, cells)
