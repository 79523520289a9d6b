"""Tables that people lay out themselves: delimited text, with titles, gaps and ragged rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.arrow import Column, is_blank
from regdiag.inputs.limits import MEGABYTE, Limits
from regdiag.inputs.names import header_score
from regdiag.inputs.table import Table
from regdiag.inputs.text.cells import SAMPLE
from regdiag.inputs.text.numbers import decimal_mark_in
from regdiag.inputs.text.spelling import Spelling
from regdiag.settings import Settings

SEPARATORS = ",;\t|"
# In lines, and in characters.
HEADER_WITHIN, FOOTER_WITHIN = 50, 1000


def read_delimited(source: str, text: str, settings: Settings, limits: Limits) -> Table:
    start = io.StringIO(text[:MEGABYTE], newline="").readlines()[:HEADER_WITHIN]
    try:
        heads = {sep: list(_rows(start, sep, strict=False)) for sep in settings.sep or SEPARATORS}
        sep = max(heads, key=lambda one: max((header_score(row, settings) for _, row in heads[one]), default=(0, 0)))
        header_line, header = heads[sep][header_position(source, [cells for _, cells in heads[sep]], settings)]
        limits.check_shape(source, text.count("\n") - header_line, len(header))
        width = max([len(header), *(len(cells) for line, cells in heads[sep] if line == header_line + 1)])
        body = pa.py_buffer(_with_full_footer(text, sep, width).encode())[len("".join(start[:header_line]).encode()) :]
        columns = _regular_columns(body, sep, width, quoted='"' in text)
        # Rows may end in a separator that the header lacks, as long as nothing follows it.
        if columns is not None and all(is_blank(column).all() for column in columns[len(header) :]):
            columns = columns[: len(header)]
        else:
            columns = _ragged_columns(source, text, sep, header_line, len(header))
    except csv.Error as error:
        raise InputError(f"{source} is not a well-formed table: {error}. Check its quotes, or name --sep.") from None
    if '"' in text and text.count("\n") > header_line + len(columns[0]):
        _check_no_swallowed_rows(source, columns, sep)
    # A decimal comma in any column casts doubt on 1.234, though it settles nothing.
    trust_dots = sep == "," or (sep != ";" and all(decimal_mark_in([column[:SAMPLE]]) != "," for column in columns))
    return laid_out(source, header, columns, header_line + 1, Spelling.of(settings, trust_dots=trust_dots))


def _rows(lines: Any, sep: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=sep != " ", strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def header_position(source: str, rows: list[list[str]], settings: Settings) -> int:
    filled = [position for position, cells in enumerate(rows) if any(cell.strip() for cell in cells)]
    if not filled:
        raise InputError(f"{source} is empty. It needs a header, and rows with an actual and a prediction.")
    return max(filled, key=lambda position: header_score(rows[position], settings))


def _with_full_footer(text: str, sep: str, width: int) -> str:
    """A note under the table is filled out to the rows' width, so that one line does not cost the quick way."""
    footer = re.search(rf'(?:\n[^\n"{re.escape(sep)}]*)+\Z', text[-FOOTER_WITHIN:])
    if not footer or not footer[0].strip():
        return text
    return text[: -len(footer[0])] + "".join(f"\n{line}{sep * (width - 1)}" for line in footer[0][1:].splitlines())


def _regular_columns(body: pa.Buffer, sep: str, width: int, *, quoted: bool) -> list[Column] | None:
    """The quick way, for files whose rows are all as wide as the header."""
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            body,
            pyarrow.csv.ReadOptions(column_names=names, block_size=8 * MEGABYTE),
            pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that never closes swallow the rest of the file, and keeps the quotes after a space.
    unclosed = quoted and "\n" in str(table.column(width - 1)[-1].as_py() if len(table) else "")
    spaced = quoted and any(pc.any(pc.starts_with(column, ' "')).as_py() for column in table.columns)
    return None if unclosed or spaced else list(table.columns)


def _check_no_swallowed_rows(source: str, columns: list[Column], sep: str) -> None:
    """Between two stray quotes, whole rows become one cell."""
    for column in columns:
        is_wide = pc.greater_equal(pc.count_substring(column, sep), len(columns) - 1)
        suspects = pc.and_(pc.match_substring(column, "\n"), is_wide)
        for cell in column.filter(suspects).to_pylist():
            inner = cell.split("\n")[1:-1]
            if inner and all(line.count(sep) == len(columns) - 1 and re.search(r"\d", line) for line in inner):
                start = words.shorten(cell, 40)
                raise InputError(
                    f'A stray quote in {source} makes one cell of several rows, from "{start}". Remove it.'
                )


def _ragged_columns(source: str, text: str, sep: str, header_line: int, width: int) -> list[Column]:
    rows = []
    for line, cells in _rows(islice(io.StringIO(text, newline=""), header_line, None), sep, strict=True):
        if any(cell.strip() for cell in cells[width:]):
            fact = f"Line {header_line + line} of {source} has {len(cells)} cells, but the header has {width}."
            raise InputError(f"{fact} Put quotes around values that hold {sep!r}, or name the separator with --sep.")
        rows.append(cells[:width])
    return [pa.array(cells[1:], pa.string()) for cells in zip_longest([""] * width, *rows, fillvalue="")]


def laid_out(source: str, header: list[str], columns: list[Column], first_line: int, spelling: Spelling) -> Table:
    """The table without its blank rows, and without columns that have neither a name nor a value."""
    length = len(columns[0]) if columns else 0
    columns = columns or [pa.array([], pa.string())] * len(header)
    kept = [position for position, name in enumerate(header) if name.strip() or not is_blank(columns[position]).all()]
    blank = np.flatnonzero(is_blank(columns[0]))
    for column in columns[1:]:
        blank = blank[is_blank(column.take(blank))] if len(blank) else blank
    names, lines = tuple(header[position] for position in kept), np.arange(length) + first_line
    table = Table(source, names, length, lambda position: columns[kept[position]], spelling, lines)
    return replace(table.take(np.delete(np.arange(length), blank)), origin=None)  # A blank line is no row.
