"""Excel workbooks. Every visible sheet that has a usable header is read."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tarry.domain.errors import Invalid
from tarry_ingestion.formats import cells, headers, tables
from tarry_ingestion.formats.batches import Batch, shown
from tarry_ingestion.formats.headers import Header, NoHeader
from tarry_ingestion.formats.inputs import Input
from tarry_ingestion.formats.layouts import Layout
from tarry_ingestion.formats.reading import Reading

Row = tuple[int, list[object]]

_COVER_ROWS = 20
"""A longer sheet may hold data, so the user is told if it is left out."""


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    try:
        with source.unpacked() as stored, CalamineWorkbook.from_filelike(stored) as book:
            yield from _read_sheets(book, source.batch_rows, layouts, reading)
    except CalamineError as error:
        raise Invalid(f"The file cannot be read as an Excel workbook: {error}.") from None


def _read_sheets(
    book: CalamineWorkbook, size: int, layouts: Sequence[Layout], reading: Reading
) -> Iterator[Batch]:
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    refusals = []
    for number, name in enumerate(names):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        top = islice(_filled_rows(sheet), headers.MAX_TITLE_LINES + 1)
        candidates = (([cells.text(cell) or "" for cell in row[1]], row) for row in top)
        try:
            header, header_row = headers.first_usable(candidates, layouts, reading)
        except NoHeader as refusal:
            refusals.append((sheet.height, name, refusal))
            continue
        batches = partial(_batches, sheet, header, header_row, size)
        for batch in tables.read(batches, header, reading, point_is_usual=False):
            batch.progress = (number + batch.progress) / len(names)
            yield batch
    if len(refusals) == len(names):
        raise max(refusals)[2] if names else Invalid("The workbook has no visible sheet.")
    for height, name, _ in refusals:
        if height > _COVER_ROWS:
            left_out = Batch.blank(layouts[0], 1)
            left_out.faults[0] = f"sheet {shown(name)}: its {height:,} rows have no usable header"
            yield left_out


def _filled_rows(sheet: CalamineSheet) -> Iterator[Row]:
    """Each with the number that the spreadsheet shows."""
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        values: list[object] = [(c.strip() or None) if isinstance(c, str) else c for c in row]
        if values.count(None) < len(values):
            yield number, values


def _batches(sheet: CalamineSheet, header: Header, top: Row, size: int) -> Iterator[Batch]:
    below = (row for row in _filled_rows(sheet) if row[0] > top[0] and row[1] != top[1])
    while rows := list(islice(below, size)):
        lines = pl.Series([number for number, _ in rows])
        batch = Batch(header.layout, {}, lines, min(rows[-1][0] / sheet.height, 1))
        batch.line_name = f"sheet {shown(sheet.name)}, row"
        for name, place in header.places.items():
            cells.put(batch, name, [values[place] for _, values in rows])
        yield batch
