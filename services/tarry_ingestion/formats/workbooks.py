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


def read(source: Input, layouts: Sequence[Layout], reading: Reading) -> Iterator[Batch]:
    try:
        with (
            source.unpacked() as stored,
            CalamineWorkbook.from_filelike(stored, load_merged_cells=False) as book,
        ):
            yield from _read_sheets(book, source.batch_rows, layouts, reading)
    except CalamineError as error:
        raise Invalid(f"The file cannot be read as an Excel workbook: {error}.") from None


def _read_sheets(
    book: CalamineWorkbook, size: int, layouts: Sequence[Layout], reading: Reading
) -> Iterator[Batch]:
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    refusals = []
    for number, name in enumerate(names):
        sheet = book.get_sheet_by_name(name)
        top = islice(_filled_rows(sheet), headers.MAX_TITLE_LINES + 1)
        candidates = (([cells.text(cell) or "" for cell in row[1]], row) for row in top)
        try:
            header, header_row = headers.first_usable(candidates, layouts, reading)
        except NoHeader as refusal:
            refusals.append((sheet.height, refusal))
            continue
        batches = partial(_batches, sheet, header, header_row, size)
        for batch in tables.read(batches, header, reading, point_is_usual=False):
            batch.progress = (number + batch.progress) / len(names)
            yield batch
    if len(refusals) == len(names):
        nothing = (0, Invalid("The workbook has no visible sheet."))
        raise max(refusals, key=lambda each: each[0], default=nothing)[1]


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
