"""Predictions that stop at a ceiling or a floor while the actuals go on."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.plots import charts
from regdiag.stats.numeric import correlation, fraction, winsorised


def find(errors: Errors, sample: Sample) -> Fault | None:
    values, counts = sample.predicted_counts
    if len(values) < thresholds.FEWEST_PREDICTIONS:
        return None
    for outward in (1, -1):
        from_end, limit = counts[::-outward], float(values[::-outward][0])
        towering = thresholds.PILE_HEIGHT * from_end[1:6].mean()
        least = max(2 * sample.columns.fewest, thresholds.LEAST_CLIPPED * sample.size, towering)
        if least <= from_end[0] <= sample.size - sample.columns.fewest and _holds_back(sample, limit, outward):
            inside = (errors.rows.predicted == limit) & errors.kept
            facts = {"outward": outward, "rows": inside.sum(), "mean": errors.by(inside).mean[1]}
            plot = figures.actual_by_prediction(sample.rows, charts.mark("vline", x=limit))
            finding = Finding("prediction_cap", facts, plot, at=limit, price=Price.of_rows(errors, inside))
            return Fault(finding, errors.without(inside))
    return None


def _holds_back(sample: Sample, limit: float, outward: int) -> bool:
    predicted, residual = sample.rows.predicted, outward * winsorised(sample.residual, tail=0.002)
    pile = predicted == limit
    x, y = predicted[~pile] - limit, residual[~pile]
    # A timid model falls short at its extremes everywhere, so only the shortfall beyond that trend counts.
    related = correlation(x, y)
    slope = related * fraction(y.std(), x.std())
    if outward * slope > thresholds.TIMID_SLOPE and abs(related) * np.sqrt(len(x)) > thresholds.CLIP_SURE:
        return False
    trend = y.mean() - slope * x.mean()
    beyond, count = float(residual[pile].mean() - max(trend, 0)), np.count_nonzero(pile)
    return bool(
        beyond > thresholds.CLIP_SURE * np.sqrt(residual[pile].var() / count + 4 * y.var() / len(y))
        and count * beyond**2 >= thresholds.LEAST_SHARE * (residual @ residual)
        and np.mean(residual[pile] > 0) >= thresholds.LEAST_BEYOND
    )
