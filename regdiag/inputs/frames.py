"""Tables and arrays from Python. The caller's data is only read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag.errors import InputError
from regdiag.inputs.arrow import Column
from regdiag.inputs.limits import LIMITS
from regdiag.inputs.pandas_types import Described, column_from
from regdiag.inputs.table import Table
from regdiag.inputs.text.spelling import Spelling
from regdiag.settings import Settings

SOURCE = "the table"


def read_frame(frame: Any, arrays: Mapping[str, Any], settings: Settings, source: str = SOURCE) -> Table:
    """A table from a frame, with `arrays` as further columns. pandas objects are matched by their labels."""
    if isinstance(frame, Mapping):
        frame, arrays = None, {**{str(name): values for name, values in frame.items()}, **arrays}
    arrays = {name: one_dimensional(name, values) for name, values in arrays.items()}
    labelled = [part for part in (frame, *arrays.values()) if isinstance(part, pd.DataFrame | pd.Series)]
    columns = [] if frame is None else _frame_columns(frame)
    columns = [(name, column) for name, column in columns if name not in arrays]
    if labelled:
        index = labelled[0].index
        _check_one_order(arrays, labelled)
        arrays = {name: aligned(name, values, index) for name, values in arrays.items()}
        taken = {*arrays, *dict(columns)}
        columns += [(name, column) for name, column in _index_columns(index) if name not in taken]
    columns += [(name, column_from(values)) for name, values in arrays.items()]
    lengths = {len(column): name for name, column in columns}
    if len(lengths) > 1:
        sizes = ", ".join(f'"{name}" has {length:,}' for length, name in lengths.items())
        raise InputError(f"The columns differ in length: {sizes}. Pass one value for each row.")
    length = next(iter(lengths), 0)
    LIMITS.check_shape(source, length, len(columns))
    names, values = tuple(name for name, _ in columns), [column for _, column in columns]
    categorical = frozenset(at for at, column in enumerate(values) if pa.types.is_dictionary(column.type))
    return Table(source, names, length, values.__getitem__, Spelling.of(settings), categorical=categorical)


def one_dimensional(name: str, values: Any) -> Any:
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if hasattr(values, "to_arrow") and len(values.shape) == 1:
        return values.to_arrow()
    # Lists stay Python objects, or one text among them would turn every number into text.
    array = np.asanyarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
        return array.ravel()
    raise InputError(f'"{name}" has the shape {array.shape}, where one value for each row is needed. Pass one column.')


def aligned(name: str, values: Any, index: "pd.Index[Any]") -> Any:
    if not isinstance(values, pd.Series) or values.index.equals(index):
        return values
    if len(values) == len(index) and index.is_unique and values.index.is_unique and index.isin(values.index).all():
        return values.reindex(index)
    fact = f'The labels of "{name}" differ from those of the other columns, so the rows cannot be matched.'
    raise InputError(f"{fact} Give them one index, or pass .to_numpy() for each to match by position.")


def _check_one_order(arrays: Mapping[str, Any], labelled: list[Any]) -> None:
    unlabelled = [name for name, values in arrays.items() if not isinstance(values, pd.Series)]
    if unlabelled and not all(part.index.equals(labelled[0].index) for part in labelled):
        others = "the labels of the other columns differ or come in different orders"
        raise InputError(f'"{unlabelled[0]}" has no labels, and {others}. Give them all one index.')


def _frame_columns(frame: Any) -> list[tuple[str, Column]]:
    if isinstance(frame, pd.DataFrame):
        LIMITS.check_shape(SOURCE, *frame.shape)
        return [(str(name), column_from(values)) for name, values in frame.items()]
    if type(frame).__module__.startswith("pyspark"):
        raise InputError("A Spark DataFrame would have to fit the driver. If it does, pass its .toArrow().")
    if (stream := _as_stream(frame)) is None:
        way_out = "Pass a pandas, polars or Arrow table, a path, or actual= and predicted= arrays."
        raise InputError(f"Cannot read a table from a {type(frame).__name__}. {way_out}")
    try:
        reader, batches, rows = pa.RecordBatchReader.from_stream(stream), [], 0
        for batch in reader:
            batches.append(batch)
            LIMITS.check_shape(SOURCE, rows := rows + len(batch), batch.num_columns)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read the table through Arrow ({error}). Drop or cast the column at fault.") from None
    table = pa.Table.from_batches(batches, reader.schema)
    described = Described(table.schema, len(table))
    return [(name, described.column(at, table.column)) for at, name in described.names.items()]


def is_table(value: Any) -> bool:
    """Asked of its type, as a lazy table runs its query to give its length or its columns."""
    marks = "collect_schema", "scanner", "fetch_record_batch", "schema", "columns"
    return (
        isinstance(value, Mapping)
        or any(hasattr(type(value), mark) for mark in marks)
        or (hasattr(value, "__arrow_c_stream__") and not hasattr(value, "__len__"))
    )


def _as_stream(frame: Any) -> Any:
    """Nothing is read twice, as a cursor's stream cannot be."""
    if hasattr(type(frame), "collect_schema"):
        # polars' own conversion avoids string views, which pyarrow before 18 cannot cast.
        return frame.lazy().head(LIMITS.rows + 1).collect().to_arrow()
    if hasattr(frame, "scanner"):
        return frame.scanner().to_reader()
    if hasattr(frame, "__arrow_c_stream__"):
        return frame if is_table(frame) else None
    return frame.fetch_record_batch() if hasattr(frame, "fetch_record_batch") else None


def _index_columns(index: "pd.Index[Any]") -> list[tuple[str, Column]]:
    """The levels of an index that have a name or hold dates."""
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    kept = (one for one in levels if one.name is not None or isinstance(one, pd.DatetimeIndex | pd.PeriodIndex))
    return [("time" if level.name is None else str(level.name), column_from(level)) for level in kept]
