"""Excel workbooks."""

import io
import re
import zipfile
from datetime import date, datetime
from typing import Any

import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from regdiag import words
from regdiag.errors import InputError, TooLargeError
from regdiag.inputs.limits import Limits
from regdiag.inputs.names import header_score
from regdiag.inputs.sheets import HEADER_WITHIN, header_position, laid_out
from regdiag.inputs.table import Table
from regdiag.inputs.text import Column
from regdiag.settings import Settings

LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
MOST_CELLS = 100_000_000


def read_workbook(source: str, data: bytes, settings: Settings, limits: Limits) -> Table:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_size(source, sum(member.file_size for member in archive.infolist()), len(data))
        _check_extents(source, archive, limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = book.get_sheet_by_name(_sheet_name(source, book, settings), load_merged_cells=True)
    except CalamineError as error:
        raise ValueError(error) from None
    limits.check_shape(source, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # A label merged down several rows belongs to each of them.
            row[left : left + 1] = rows[top][left : left + 1]
    position = header_position(source, [list(map(_cell_text, row)) for row in rows[:HEADER_WITHIN]], settings)
    columns = [_sheet_column(cells) for cells in zip(*rows[position + 1 :], strict=True)]
    return laid_out(source, list(map(_cell_text, rows[position])), columns, position + 2, settings)


def _check_extents(source: str, archive: zipfile.ZipFile, limits: Limits) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell in a far corner makes larger than memory."""
    for name in archive.namelist():
        with archive.open(name) as member:
            corner = name.startswith("xl/worksheets/") and LAST_CELL.search(member.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if int(corner[2]) * columns > min(limits.cells, MOST_CELLS):
                raise TooLargeError(
                    f"A sheet of {source} reaches cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{min(limits.cells, MOST_CELLS):,} cells. Delete the stray cells, or save the table as CSV."
                )


def _sheet_name(source: str, book: Any, settings: Settings) -> str:
    names: list[str] = book.sheet_names
    if settings.sheet in names:
        return settings.sheet
    if settings.sheet is None and len(names) > 1:
        tops = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEADER_WITHIN) for name in names
        }
        names = [
            name
            for name, top in tops.items()
            if any(header_score(list(map(str, row)), settings)[0] == 2 for row in top)
        ] or names
    if settings.sheet is None and len(names) == 1:
        return names[0]
    listed = words.listing(f'"{name}"' for name in names)
    raise InputError(f"Say with --sheet which sheet of {source} holds the predictions. It has {listed}.")


def _sheet_column(cells: tuple[Any, ...]) -> Column:
    """Typed cells stay typed, so that no decimal mark or date order has to be worked out."""
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds and kinds <= {int, float}:
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    return pa.array([_cell_text(cell, padded=True) for cell in cells], pa.string())


def _cell_text(cell: Any, *, padded: bool = False) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a typed 1.234 from looking like a thousand and more.
        return text + "0" if padded and text[-4:-3] == "." and "e" not in text else text
    return cell.isoformat() if isinstance(cell, date | datetime) else str(cell)
