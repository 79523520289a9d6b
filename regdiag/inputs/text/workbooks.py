"""Excel workbooks."""

import io
import re
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from regdiag import words
from regdiag.errors import InputError, TooLargeError
from regdiag.inputs.arrow import CellError, Column, floats
from regdiag.inputs.limits import Limits
from regdiag.inputs.names import header_score
from regdiag.inputs.table import Table
from regdiag.inputs.text.cells import MISSING_WORDS
from regdiag.inputs.text.delimited import HEADER_WITHIN, header_position, laid_out
from regdiag.inputs.text.numbers import looks_numeric, parse_numbers
from regdiag.inputs.text.percent_cells import column_number, percent_cells
from regdiag.inputs.text.spelling import Spelling
from regdiag.settings import Settings

LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
MOST_CELLS = 100_000_000
NO_VALUE = set(MISSING_WORDS.to_pylist())


class Percentage(float):
    """A cell that the sheet shows as 12%, which is 12 here as it is in a CSV."""


def read_workbook(source: str, data: bytes, settings: Settings, limits: Limits) -> Table:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_size(source, sum(member.file_size for member in archive.infolist()), len(data))
        _check_extents(source, archive, limits)
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            sheet = book.get_sheet_by_name(name := _sheet_name(source, book, settings), load_merged_cells=True)
            limits.check_shape(source, sheet.height, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
            for line, column in percent_cells(archive, name):
                if line < len(rows) and column < len(rows[line]) and type(cell := rows[line][column]) in (int, float):
                    rows[line][column] = Percentage(Decimal(repr(cell)).scaleb(2))
        except (CalamineError, ParseError, KeyError) as error:
            raise ValueError(error) from None
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # A label merged down several rows belongs to each of them.
            row[left : left + 1] = rows[top][left : left + 1]
    position = header_position(source, [list(map(_cell_text, row)) for row in rows[:HEADER_WITHIN]], settings)
    columns = [_sheet_column(cells) for cells in zip(*rows[position + 1 :], strict=True)]
    return laid_out(source, list(map(_cell_text, rows[position])), columns, position + 2, Spelling.of(settings))


def _check_extents(source: str, archive: zipfile.ZipFile, limits: Limits) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell in a far corner makes larger than memory."""
    for name in archive.namelist():
        with archive.open(name) as member:
            corner = name.startswith("xl/worksheets/") and LAST_CELL.search(member.read(4096))
        if corner:
            columns = column_number(corner[1])
            if int(corner[2]) * columns > min(limits.cells, MOST_CELLS):
                raise TooLargeError(
                    f"A sheet of {source} reaches cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{min(limits.cells, MOST_CELLS):,} cells. Delete the stray cells, or save the table as CSV."
                )


def _sheet_name(source: str, book: Any, settings: Settings) -> str:
    """A hidden sheet is read only if it is named."""
    if settings.sheet in book.sheet_names:
        return str(settings.sheet)
    sheets = (sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
    names: list[str] = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if settings.sheet is None and len(names) > 1:
        loaded = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        tops = {name: sheet.to_python(nrows=HEADER_WITHIN) for name, sheet in loaded.items()}
        scores = {name: [header_score(list(map(str, row)), settings)[0] for row in top] for name, top in tops.items()}
        names = [name for name in names if 2 in scores[name]] or names
    if settings.sheet is None and len(names) == 1:
        return names[0]
    listed = words.listing(f'"{name}"' for name in names or book.sheet_names)
    raise InputError(f"Say with --sheet which sheet of {source} holds the predictions. It has {listed}.")


def _sheet_column(cells: tuple[Any, ...]) -> Column:
    """Typed cells stay typed, so that no decimal mark or date order has to be worked out for them."""
    kinds = set(map(type, cells))
    texts = {cell.strip() for cell in cells if isinstance(cell, str)} if str in kinds else set()
    typed, written = kinds - {str}, [text for text in sorted(texts) if text.lower() not in NO_VALUE]
    if typed and typed <= {int, float} and not any(texts):
        return pa.array([None if isinstance(cell, str) else cell for cell in cells], pa.float64())
    if typed and typed <= {date, datetime} and not written:
        return pa.array([None if isinstance(cell, str) else pd.Timestamp(cell) for cell in cells], pa.timestamp("us"))
    is_mixed = bool(written) and any(issubclass(kind, float) for kind in typed) and looks_numeric(pa.array(written))
    mark = _mark_of(pa.array(written), [cell for cell in cells if isinstance(cell, float)]) if is_mixed else None
    return pa.array([_cell_text(cell, mark or (None if written else ".")) for cell in cells], pa.string())


def _mark_of(texts: Column, typed: list[float]) -> str:
    """The decimal mark of numbers kept as text: the one that reads them, and nearest in size to the typed ones."""

    def distance(mark: str) -> float:
        try:
            sizes = np.abs(floats(parse_numbers(texts, given=mark, usual=None, trust_dots=True)))
        except CellError:
            return np.inf
        return float(abs(np.log((np.median(sizes) + 1e-9) / (np.mean(np.abs(typed)) + 1e-9))))

    return min(".,", key=distance)


def _cell_text(cell: Any, mark: str | None = None) -> str:
    """With a `mark`, a number is spelled as the numbers around it are."""
    if isinstance(cell, float):
        text = float.__repr__(cell).removesuffix(".0")
        if mark:  # A fourth decimal keeps a typed 1.234 from looking like a thousand and more.
            text = (f"{text}0" if text[-4:-3] == "." and "e" not in text else text).replace(".", mark)
        return f"{text}%" if isinstance(cell, Percentage) else text
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    return cell.isoformat() if isinstance(cell, date | datetime) else str(cell)
