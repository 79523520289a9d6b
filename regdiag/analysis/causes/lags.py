"""Pairs of rows some steps apart in the same series."""

import numpy as np

from regdiag.analysis.causes.errors import Errors
from regdiag.predictions import Ints


def lagged_pairs(errors: Errors, lag: int | Ints, among: Ints | None = None) -> tuple[Ints, Ints]:
    """Row positions, and those of the rows `lag` steps earlier. `among` counts along `by_series`."""
    rows = errors.rows
    later = np.arange(len(rows)) if among is None else among
    earlier = later - lag
    inside = (earlier >= 0) & (earlier < len(rows))
    later, earlier = later[inside], earlier[inside]
    if rows.series is not None:
        later, earlier = rows.by_series[later], rows.by_series[earlier]
        same = rows.series.codes[later] == rows.series.codes[earlier]
        later, earlier = later[same], earlier[same]
    if errors.size == len(rows):
        return later, earlier
    kept = errors.kept[later] & errors.kept[earlier]
    return later[kept], earlier[kept]
