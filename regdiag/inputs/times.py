"""Typed times as seconds."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.data.rows import DAY
from regdiag.inputs.arrow import Column, floats
from regdiag.stats.numeric import Floats

# The counts from about 1980 to 2090, the count at 1970, and the seconds in one: days, seconds, milliseconds.
COUNTS = (((29_000, 70_000), 25_569, DAY), ((3e8, 4e9), 0, 1), ((3e11, 4e12), 0, 1e-3))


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
        stamps = (
            pa.array(np.round(self.values * 1e6), from_pandas=True)
            .cast(pa.int64(), safe=False)
            .cast(pa.timestamp("us"))
        )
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
