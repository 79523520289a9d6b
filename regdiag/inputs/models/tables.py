"""The caller's X and y, whichever library they come from."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.frames import aligned, one_dimensional
from regdiag.stats.numeric import Floats


def is_from(thing: Any, *libraries: str) -> bool:
    """Whether its class or a base class belongs to one of the libraries, none of which need be installed."""
    return any(base.__module__.partition(".")[0] in libraries for base in type(thing).__mro__)


def column_names(table: Any) -> list[Any] | None:
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else list(names)


def selected(table: Any, names: list[Any]) -> Any:
    return table.select(names) if isinstance(table, pa.Table) else table[names]


def without(table: Any, unwanted: Collection[Any]) -> Any:
    names = column_names(table) or []
    kept = [name for name in names if name not in unwanted]
    return table if len(kept) == len(names) else selected(table, kept)


def as_pandas(table: Any) -> Any:
    """A pandas frame, if `table` has named columns."""
    table = table.to_pandas() if hasattr(table, "to_pandas") else table
    if isinstance(table, Mapping) or getattr(getattr(table, "dtype", None), "names", None):
        return pd.DataFrame(table)
    return table.to_frame() if isinstance(table, pd.Series) and table.name is not None else table


def searchable(features: Any) -> Any:
    """The table in which causes are sought. Sparse matrices, images, texts and booster matrices offer none."""
    if column_names(features) is not None:
        return features
    try:
        matrix = np.asarray(features)
    except (ValueError, TypeError):  # Rows of different lengths.
        return None
    if matrix.ndim != 2:
        return None
    return pa.table({f"x{at}": pa.array(pd.Series(column).infer_objects()) for at, column in enumerate(matrix.T)})


def actuals_of(features: Any, actual: Any) -> Any:
    """The values of y, which may name a column, in the order of X."""
    if isinstance(actual, str):
        names = column_names(features) or []
        if actual not in names:
            hint = did_you_mean(actual, map(str, names))
            raise InputError(f'X has no column "{actual}".{hint} Name a column of X, or pass the actuals as y.')
        actual = features[actual]
    actual = one_dimensional("y", actual)
    return aligned("y", actual, features.index) if isinstance(features, pd.DataFrame) else actual


def numbers(values: Any) -> Floats:
    """With gaps for whatever is not a number."""
    return pd.to_numeric(pd.Series(np.asarray(values)), errors="coerce").to_numpy(float, na_value=np.nan)


def same(one: Any, other: Any) -> bool:
    """Equal but for rounding, gaps included."""
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-9, atol=0, equal_nan=True)
