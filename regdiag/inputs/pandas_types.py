"""pandas' own types as Arrow columns, from a frame or from a file that pandas wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag.inputs.arrow import Column

UNNAMED_INDEX = "__index_level_"


def column_from(values: Any) -> Column:
    """An Arrow column from an array or from Python values. Mixed types become text, which is read like a file's."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pd.PeriodDtype):
        values = pd.PeriodIndex(values).to_timestamp()
    elif isinstance(dtype, pd.SparseDtype):
        values = np.asarray(values)
    elif isinstance(getattr(dtype, "categories", None), pd.PeriodIndex):
        return column_from(pd.PeriodIndex(values))
    elif isinstance(dtype, pd.IntervalDtype) or isinstance(getattr(dtype, "categories", None), pd.IntervalIndex):
        values = pd.Categorical(values).rename_categories(str)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        missing = np.asarray([value is None or str(value) in ("nan", "<NA>", "NaT") for value in values])
        return pa.array([str(value).encode(errors="replace") for value in values], pa.string(), mask=missing)


class Described:
    """What pandas' metadata says of an Arrow schema's columns, where there is any."""

    def __init__(self, schema: pa.Schema, length: int) -> None:
        try:
            columns = {one["field_name"]: one for one in schema.pandas_metadata["columns"]}
            counters = [one for one in schema.pandas_metadata["index_columns"] if isinstance(one, dict) and one["name"]]
            ranges = {str(one["name"]): range(one["start"], one["stop"], one["step"]) for one in counters}
        except (TypeError, KeyError, ValueError):
            columns, ranges = {}, {}
        described = [columns.get(name, {}) for name in schema.names]
        # Arrow stores periods as whole numbers, and intervals as pairs.
        dtypes = enumerate(str(one.get("numpy_type")) for one in described)
        self.dtypes = {position: dtype for position, dtype in dtypes if dtype.startswith(("period[", "interval["))}
        marked = {position for position, one in enumerate(described) if one.get("pandas_type") == "categorical"}
        coded = {position for position, kind in enumerate(schema.types) if pa.types.is_dictionary(kind)}
        self.categorical = frozenset(marked | coded)
        # As in a frame, an index without a name counts only if it holds dates.
        self.names = {}
        for position, (name, kind) in enumerate(zip(schema.names, schema.types, strict=True)):
            is_dated = pa.types.is_timestamp(kind) or self.dtypes.get(position, "").startswith("period")
            if not name.startswith(UNNAMED_INDEX):
                self.names[position] = name
            elif (
                is_dated and not described[position].get("name") and "time" not in (*schema.names, *self.names.values())
            ):
                self.names[position] = "time"
        # An index that counts up is kept only in the metadata, which is out of date if rows were filtered since.
        self.ranges = {}
        for position, (name, counted) in enumerate(ranges.items(), len(schema)):
            if len(counted) == length and name not in schema.names:
                self.names[position], self.ranges[position] = name, counted

    def column(self, position: int, load: Callable[[int], Column]) -> Column:
        if (counted := self.ranges.get(position)) is not None:
            return pa.array(np.arange(counted.start, counted.stop, counted.step))
        column = load(position)
        if position in self.dtypes and not pa.types.is_timestamp(column.type):
            dtype: Any = pd.api.types.pandas_dtype(self.dtypes[position])
            return column_from(dtype.__from_arrow__(column))
        is_ours = pa.types.is_dictionary(column.type) and isinstance(column.type.value_type, pa.ExtensionType)
        return column_from(column.to_pandas()) if is_ours else column
