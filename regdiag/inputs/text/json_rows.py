"""Rows as JSON: one object a line, or a list of them."""

import io
import json
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.json

from regdiag.errors import InputError
from regdiag.inputs.limits import Limits
from regdiag.inputs.pandas_types import column_from
from regdiag.inputs.table import Table, from_arrow
from regdiag.inputs.text.spelling import Spelling
from regdiag.settings import Settings


def read_json(name: str, text: str, settings: Settings, limits: Limits) -> Table:
    if not text.strip():
        raise InputError(f"{name} is empty. It needs rows with an actual and a prediction.")
    if text.lstrip().startswith("["):
        rows = json.loads(text)
    else:
        limits.check_shape(name, text.count("\n"), 1)
        if (table := _regular_lines(name, text, limits)) is not None:
            return from_arrow(name, table, settings)
        rows = [_row(name, at, line) for at, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{name} must hold rows such as {{"y_true": 1.5, "y_pred": 1.4}}, one a line or in a list.')
    names = tuple({key: None for row in rows for key in row})
    limits.check_shape(name, len(rows), len(names))
    columns = [column_from([row.get(key) for row in rows]) for key in names]
    return Table(name, names, len(rows), columns.__getitem__, Spelling.of(settings))


def _regular_lines(name: str, text: str, limits: Limits) -> pa.Table | None:
    """The quick way, for files whose first row shows every key and its type. Dates stay text, to keep their offsets."""
    first = _row(name, 1, text[: text.find("\n") + 1].strip() or "null")
    if not isinstance(first, dict):
        return None
    limits.check_shape(name, text.count("\n"), len(first))
    with suppress(pa.ArrowException, OverflowError):
        schema = pa.Table.from_pylist([first]).schema
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        return pyarrow.json.read_json(pa.BufferReader(text.encode()), parse_options=options)
    return None


def _row(name: str, number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        raise InputError(f"Line {number} of {name} is not JSON. Each line must hold one whole row.") from None
