"""How wide a sound model's errors are expected to be."""

from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.stats.groups import means, quantile_bins
from regdiag.stats.numeric import Floats, varies


def with_expected_spread(rows: Predictions) -> tuple[Predictions, list[str]]:
    """The rows with the spread against which their errors should be judged, and a remark if there is one."""
    remarks = []
    if rows.is_sparse_counts:
        remarks.append(
            f"{words.percent(float(np.mean(rows.actual == 0)))} of the actuals are zero. MAE, WAPE and sMAPE then"
            " reward a forecast that is too low, so judge by RMSE and relative bias."
        )
    if rows.expected_spread is not None:
        return rows, remarks
    if rows.is_sparse_counts:
        return replace(rows, expected_spread=_count_spread(rows)), remarks
    if rows.weight is not None and _weights_are_precisions(rows.residual, rows.weight):
        remarks.append("Rows with more weight have smaller errors, so the tests use weighted residuals.")
        return replace(rows, expected_spread=np.sqrt(rows.weight.mean() / rows.weight)), remarks
    return rows, remarks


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


def _weights_are_precisions(residual: Floats, weight: Floats) -> bool:
    """Whether weighting evens out the errors. Weights for importance, such as revenue, do not."""
    if not varies(weight) or not residual.any():
        return False
    # Twice the log-likelihood ratio of variances proportional to 1/weight over one variance for all.
    gain = np.log(np.mean(residual**2) / np.mean(weight * residual**2)) + np.mean(np.log(weight))
    return bool(gain * len(weight) > 10 and gain > 0.02)
