"""R² over stretches of time, always against the variance of the whole table."""

import numpy as np

from regdiag.data.rows import Predictions
from regdiag.data.timeline import DAY, Timeline
from regdiag.errors import InputError
from regdiag.settings import WINDOW
from regdiag.stats.groups import quantile_bins
from regdiag.stats.numeric import Floats, Ints

WINDOWS = 10
SECONDS = {"min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}


def relative_loss(rows: Predictions) -> Floats:
    """Each row's squared error over that of always predicting the mean. R² is one minus its weighted mean."""
    mean = np.average(rows.actual, weights=rows.weight)
    naive = np.average((rows.actual - mean) ** 2, weights=rows.weight)
    return np.asarray(rows.residual**2 / naive)


def clock_and_span(time: Timeline, window: str) -> tuple[Floats, float]:
    """Each row's position on the scale in which the window is given, and the window's length there."""
    found = WINDOW.fullmatch(window)
    assert found
    if not found[2]:
        return time.step.astype(float), float(found[1])
    if not time.is_calendar:
        raise InputError(f'"{time.name}" holds step numbers, not dates. Give --window as a number of steps.')
    return time.values, float(found[1]) * SECONDS[found[2].lower()]


def separate_windows(time: Timeline, window: str | None) -> Ints:
    """The number of each row's window, from 0."""
    if window is None:
        return quantile_bins(time.values, WINDOWS, "down")
    clock, span = clock_and_span(time, window)
    return np.cumsum(np.diff((clock - clock[0]) // span, prepend=0) != 0)


def rolling_r2(rows: Predictions, window: str | None, least_rows: int) -> tuple[Ints, Floats]:
    """The last row of each of about a hundred windows, and the R² in it."""
    time = rows.time
    assert time is not None
    spaced = time.step[np.linspace(0, len(rows) - 1, 110).astype(int)]
    ends = np.unique(np.searchsorted(time.step, spaced, side="right"))
    if window is None:
        starts = ends - len(rows) // WINDOWS
        whole = starts >= 0
        starts = np.searchsorted(time.step, time.step[np.clip(starts, 0, len(rows) - 1)])
    else:
        clock, span = clock_and_span(time, window)
        starts = np.searchsorted(clock, clock[ends - 1] - span, side="right")
        whole = clock[ends - 1] - clock[0] >= span * 0.9
    kept = whole & (ends - starts >= least_rows)
    starts, ends = starts[kept], ends[kept]
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    lost, weighed = (np.append(0, np.cumsum(values)) for values in (relative_loss(rows) * weight, weight))
    return ends - 1, 1 - (lost[ends] - lost[starts]) / np.maximum(weighed[ends] - weighed[starts], weight.min())
