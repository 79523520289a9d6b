"""The residuals' quantiles, the worst rows, and how wide a sound model's errors are expected to be."""

import math
from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.record.schema import Residuals, Row
from regdiag.stats.groups import means, quantile_bins
from regdiag.stats.lags import FEWEST_STEPS, TimeSeries
from regdiag.stats.numeric import Floats, largest, standardised, varies
from regdiag.stats.quantiles import Distribution, shown_quantile

LISTED_ROWS = 10
NORMAL_GAP = math.sqrt(math.pi / 2)


def describe_residuals(rows: Predictions, residuals: Distribution, sizes: Distribution) -> Residuals:
    quantiles = {
        f"p{percent}": shown_quantile(
            float(residuals.quantile(percent / 100)), percent / 100, len(rows), confidential=rows.confidential
        )
        for percent in (10, 25, 50, 75, 90)
    }
    beyond = np.abs(rows.residual - rows.residual.mean()) > 3 * rows.residual.std()
    return Residuals(
        quantiles={name: value for name, value in quantiles.items() if not math.isnan(value)},
        gap=_gap(rows, sizes),
        worst=listed_rows(rows, np.abs(rows.residual)),
        beyond_3_sigma=int(beyond.sum()) if varies(rows.residual) else 0,
    )


def _gap(rows: Predictions, sizes: Distribution) -> str:
    mae = np.average(np.abs(rows.residual), weights=rows.weight)
    if not mae:
        return "Every prediction is exact."
    ratio = math.sqrt(np.average(rows.residual**2, weights=rows.weight)) / mae
    opening = f"RMSE is {words.number(ratio)} times MAE, where normal errors give 1.25"
    if ratio < NORMAL_GAP + 0.1 or len(rows) < 20:
        return opening + (": the errors are unusually alike in size." if ratio < NORMAL_GAP - 0.1 else ".")
    squares = rows.residual**2 * (1 if rows.weight is None else rows.weight)
    worst = squares[np.abs(rows.residual) >= sizes.quantile(0.95)].sum() / squares.sum()
    return (
        f"{opening}: a minority of large misses drives it. The worst 5% of rows hold {words.percent(worst)} of the"
        " squared error."
    )


def listed_rows(rows: Predictions, scores: Floats) -> tuple[Row, ...]:
    return () if rows.confidential else tuple(_row(rows, int(position)) for position in largest(scores, LISTED_ROWS))


def _row(rows: Predictions, position: int) -> Row:
    actual, predicted, residual = (float(values[position]) for values in (rows.actual, rows.predicted, rows.residual))
    # Values far from zero need more than six digits to show their difference.
    digits = 6 if not residual or not actual else min(max(6, 4 + int(math.log10(abs(actual / residual)))), 17)
    segments = [category.labels[category.codes[position]] for category in list(rows.segments.values())[:2]]
    return Row(
        id=words.shorten(rows.name(position), 200),
        time=(rows.time and rows.time.label(position)) or None,
        segment=", ".join(words.shorten(label, 60) for label in segments) or None,
        actual=float(f"{actual:.{digits}g}"),
        predicted=float(f"{predicted:.{digits}g}"),
        residual=residual,
    )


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


def residual_series(rows: Predictions) -> TimeSeries | str:
    """The residuals in time order, or in file order without a time column; or why they form no sequence."""
    values, predicted = rows.scaled_residual, rows.predicted
    if rows.time is not None and not rows.is_series:
        values, predicted = (means(rows.time.step, column) for column in (values, predicted))
    if not varies(values):
        return "every residual is the same"
    values = standardised(values)
    sequence = TimeSeries(values, predicted)
    if rows.series is not None:
        order = rows.by_series
        step = None if rows.time is None else rows.time.step[order]
        horizon = None if rows.horizon is None else rows.horizon[order]
        sequence = TimeSeries(values[order], predicted[order], rows.series_in_order, step, horizon)
    return sequence if sequence.typical_length >= FEWEST_STEPS else f"it needs series of {FEWEST_STEPS} steps or more"
