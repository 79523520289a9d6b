"""Small helpers on Arrow columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.stats.numeric import Floats, Mask

Column = Any  # An Arrow array. pyarrow ships no types.


class CellError(Exception):
    """A column cannot be read as asked. The table adds its name and the row's place."""

    def __init__(self, problem: str, position: int, way_out: str) -> None:
        self.problem, self.position, self.way_out = problem, position, way_out


class AmbiguousError(CellError):
    """A column can be read in two ways."""


def is_text(column: Column) -> bool:
    return is_text_type(column.type)


def is_text_type(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string())


def mask(booleans: Column, *, null: bool = False) -> Mask:
    return np.asarray(pc.fill_null(booleans, null), dtype=bool)


def is_blank(column: Column) -> Mask:
    return mask(pc.equal(pc.utf8_trim_whitespace(column), "") if is_text(column) else column.is_null(), null=True)


def matches(text: Column, pattern: str, *, null: bool = False) -> Mask:
    return mask(pc.match_substring_regex(text, pattern), null=null)


def floats(column: Column) -> Floats:
    return np.asarray(pc.cast(column, pa.float64(), safe=False), dtype=np.float64)
