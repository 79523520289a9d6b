"""Typed Arrow columns as numpy arrays: numbers, masks and times."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.data.timeline import DAY
from regdiag.stats.numeric import Floats, Mask

Column = Any  # An Arrow array. pyarrow ships no types.
# The counts from about 1980 to 2090, the count at 1970, and the seconds in one: days, seconds, milliseconds.
COUNTS = (((29_000, 70_000), 25_569, DAY), ((3e8, 4e9), 0, 1), ((3e11, 4e12), 0, 1e-3))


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


@dataclass(frozen=True)
class Times:
    """Seconds since 1970 in UTC, NaN where missing."""

    values: Floats
    utc_offset: Floats | None = None

    @property
    def local(self) -> Floats:
        return self.values if self.utc_offset is None else self.values + self.utc_offset

    def as_arrow(self) -> Column:
        """An Arrow timestamp has one zone, so offsets that differ from row to row go beside it."""
        microseconds = pa.array(np.round(self.values * 1e6), from_pandas=True).cast(pa.int64(), safe=False)
        stamps = microseconds.cast(pa.timestamp("us"))
        if self.utc_offset is None:
            return stamps
        return pa.StructArray.from_arrays([stamps, pa.array(self.utc_offset)], ["instant", "utc_offset"])


def typed_times(column: Column) -> Times:
    if pa.types.is_struct(column.type):
        return Times(seconds(column.field("instant")), floats(column.field("utc_offset")))
    if pa.types.is_date(column.type):
        column = pc.cast(column, pa.timestamp("s"))
    if column.type.tz is None:
        return Times(seconds(column))
    instants = seconds(column)
    return Times(instants, np.round(seconds(pc.local_timestamp(column)) - instants))


def counted_times(name: str, values: Floats) -> Times | None:
    """Dates that were saved as a count, if the name and the years fit: a spreadsheet's days, or Unix time."""
    for (low, high), start, length in COUNTS if re.search("date|timestamp", name.lower()) else ():
        if not ((values < low) | (values > high)).any():
            return Times(np.round((values - start) * length, 3 * (length < DAY)))
    return None


def seconds(stamps: Column) -> Floats:
    return floats(pc.cast(stamps, pa.int64())) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[stamps.type.unit]
