"""Settings that were given as data."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regdiag.errors import InputError
from regdiag.inputs.frames import read_frame
from regdiag.inputs.table import Table
from regdiag.settings import COLUMN_ROLES, Settings


def take_arrays(given: dict[str, Any]) -> dict[str, Any]:
    """The settings given as data, by column name. Each is replaced in `given` by that name."""
    arrays = {}
    for role in (*COLUMN_ROLES, "entity", "baseline"):
        value = given.get(role)
        is_names = role == "entity" and isinstance(value, list | tuple)
        is_table = role == "baseline" and getattr(value, "shape", ())[1:] > (1,)
        if hasattr(value, "__len__") and not (isinstance(value, str | Mapping) or is_names or is_table):
            arrays[role], given[role] = value, role
    for role in ("segments", "features"):
        value = given.get(role)
        if isinstance(value, pd.Series | np.ndarray | pd.api.extensions.ExtensionArray):
            value = [value]
        if isinstance(value, list | tuple) and value and not any(isinstance(item, str | int) for item in value):
            value = {getattr(one, "name", None) or f"{role[:-1]} {rank}": one for rank, one in enumerate(value, 1)}
        if isinstance(value, Mapping | pd.DataFrame):
            columns = {str(name): column for name, column in value.items()}
            arrays, given[role] = columns | arrays, list(columns)
    return arrays


def read_rows(table: Any, arrays: Mapping[str, Any], settings: Settings) -> Path | Table:
    """A path is left for later, as the file's name may be needed too."""
    if not isinstance(table, str | os.PathLike):
        return read_frame(table, arrays, settings)
    if arrays:
        raise InputError(f'"{min(arrays)}" must name a column of the file. To pass arrays, read the file first.')
    return Path(table)


def is_names(value: Any) -> bool:
    """Whether it lists columns, and is no column of numbers written as text."""
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(isinstance(one, str) and any(map(str.isalpha, one)) for one in value)
    )
