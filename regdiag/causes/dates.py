"""Naming a moment without giving away the time of a lone row."""

import numpy as np

from regdiag import words
from regdiag.data.rows import SMALLEST_GROUP, Predictions, Timeline


def timeline(rows: Predictions) -> Timeline:
    """The time column, for causes that are only proposed when there is one."""
    assert rows.time is not None
    return rows.time


def is_private(rows: Predictions, row: int) -> bool:
    values = timeline(rows).values
    sharing = np.searchsorted(values, values[row], "right") - np.searchsorted(values, values[row])
    return rows.confidential and bool(sharing < SMALLEST_GROUP)


def date(rows: Predictions, row: int) -> str:
    """The row's time. If that is private, the finest of its day, month and year that enough rows share."""
    time = timeline(rows)
    if not is_private(rows, row):
        return time.label(row) if time.is_calendar else f"{time.name} {time.label(row)}"
    near = range(max(row - SMALLEST_GROUP, 0), min(row + SMALLEST_GROUP, len(rows)))
    for width in (10, 7, 4) if time.is_calendar else ():
        if sum(time.label(other)[:width] == time.label(row)[:width] for other in near) >= SMALLEST_GROUP:
            return f"about {time.label(row)[:width]}"
    return f"about {words.percent(round(row / len(rows), 1))} of the way through"
