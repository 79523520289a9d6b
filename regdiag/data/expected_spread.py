"""How wide a sound model's errors are expected to be."""

from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.claims import weights_are_precisions
from regdiag.data.rows import Predictions
from regdiag.stats.groups import means, quantile_bins
from regdiag.stats.numeric import Floats, Ints, ratio, varies


def with_expected_spread(rows: Predictions) -> tuple[Predictions, list[str]]:
    """The rows with the spread against which their errors should be judged, and a remark if there is one."""
    remarks: list[str] = []
    if rows.claim.family:
        return rows, remarks
    if rows.intervals and (width := _widths(*rows.intervals[max(rows.intervals)])) is not None:
        rows = replace(rows, expected_spread=width)
    if rows.is_sparse_counts and not rows.claim.quantile:
        remarks.append(
            f"{words.percent(float(np.mean(rows.actual == 0)))} of the actuals are zero. MAE, WAPE and sMAPE then"
            " reward a forecast that is too low, so judge by RMSE and relative bias."
        )
    if rows.expected_spread is not None or rows.claim.quantile:
        return rows, remarks
    if rows.is_sparse_counts:
        return replace(rows, expected_spread=_count_spread(rows)), remarks
    if rows.horizon is not None and varies(spread := _backtest_spread(rows, rows.horizon)):
        return replace(rows, expected_spread=spread), remarks
    if rows.weight is not None and weights_are_precisions(rows.residual, rows.weight):
        remarks.append("Rows with more weight have smaller errors, so the tests use weighted residuals.")
        return replace(rows, expected_spread=np.sqrt(rows.weight.mean() / rows.weight)), remarks
    return rows, remarks


def _widths(lower: Floats, upper: Floats) -> Floats | None:
    """Over the usual width. A row with no interval has the usual one, and none is narrower than a twentieth of it."""
    width = np.abs(upper - lower)
    if not len(known := width[width > 0]) or not varies(known):
        return None
    return np.asarray(np.maximum(np.nan_to_num(width / np.median(known), nan=1, posinf=1), 0.05))


def _backtest_spread(rows: Predictions, horizon: Ints) -> Floats:
    """Each series has a scale of its own, and errors grow as some power of the steps ahead."""
    series, size = rows.entities.codes, np.abs(rows.residual)
    scale = means(series, size)[series]
    ahead, relative = np.unique(horizon, return_inverse=True)[1], ratio(size, scale)
    steps, typical = np.log(np.unique(horizon)), np.log(np.maximum(means(ahead, relative), 0.01))
    power = np.clip(np.polyfit(steps, typical, 1)[0], 0, 1) if len(steps) > 1 else 0
    return np.asarray(np.where(scale > 0, scale, size.mean() or 1) * horizon**power / (size.mean() or 1))


def _count_spread(rows: Predictions) -> Floats:
    """A variance of mean + a × mean², with the `a` that fits: Poisson counts have 0, lumpier ones more."""
    mean = np.maximum(rows.predicted, rows.actual.mean() / 1000)
    bins = quantile_bins(mean, 10, "up")
    seen, linear, square = (means(bins, values) for values in (rows.residual**2, mean, mean**2))
    filled = seen > 0
    if np.count_nonzero(filled) < 2:
        return np.asarray(np.sqrt(mean))
    candidates = np.append(0, np.geomspace(0.01, 100, 25))
    misfit = np.log(seen[filled] / (linear[filled] + candidates[:, None] * square[filled])).var(axis=1)
    return np.asarray(np.sqrt(mean + candidates[np.argmin(misfit)] * mean**2))
