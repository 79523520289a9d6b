"""Predictions that stop at a ceiling or a floor while the actuals go on."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_rows, rows_and_share
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE
from regdiag.plots import charts
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import correlation, fraction, winsorised

LEAST_ROWS = 0.01
# The pile must be this many times the size of those just inside it, which a tree's last leaf is not.
TIMES_NEIGHBOURS = 2.0
# Standard errors by which its actuals must lie beyond where the other rows' trend would put them.
SURE = 4.0
# Fewer will do for a pile this many times the size of any other.
TOWERING, SURE_IF_TOWERING = 2.0, 2.5
# Clipping where the actuals stop too, as at zero sales, is sound. This much of them must be past the limit.
LEAST_BEYOND = 0.4
# When the other rows' residuals rise this steeply with the prediction, the whole model is timid.
TIMID = 0.4
# With fewer distinct predictions, every one of them is a pile.
FEWEST_VALUES = 5


def find(errors: Errors, sample: Sample) -> Fault | None:
    values, counts = sample.predicted_counts
    if len(values) < FEWEST_VALUES:
        return None
    for outward in (1, -1):
        from_end, limit = counts[::-outward], float(values[::-outward][0])
        least = max(2 * sample.columns.fewest, LEAST_ROWS * sample.size, TIMES_NEIGHBOURS * from_end[1:6].mean())
        sure = SURE_IF_TOWERING if from_end[0] >= TOWERING * from_end[1:].max() else SURE
        if least <= from_end[0] <= sample.size - sample.columns.fewest and _holds_back(sample, limit, outward, sure):
            return _fault(errors, sample, limit, outward)
    return None


def _holds_back(sample: Sample, limit: float, outward: int, sure: float) -> bool:
    predicted, residual = sample.rows.predicted, outward * winsorised(sample.residual, tail=0.002)
    pile = predicted == limit
    x, y = predicted[~pile] - limit, residual[~pile]
    # A timid model falls short at its extremes everywhere, so only the shortfall beyond that trend counts.
    related = correlation(x, y)
    slope = related * fraction(y.std(), x.std())
    if outward * slope > TIMID and abs(related) * np.sqrt(len(x)) > SURE:
        return False
    trend = y.mean() - slope * x.mean()
    beyond, count = float(residual[pile].mean() - max(trend, 0)), np.count_nonzero(pile)
    return bool(
        beyond > sure * np.sqrt(residual[pile].var() / count + 4 * y.var() / len(y))
        and count * beyond**2 >= LEAST_SHARE * (residual @ residual)
        and np.mean(residual[pile] > 0) >= LEAST_BEYOND
    )


def _fault(errors: Errors, sample: Sample, limit: float, outward: int) -> Fault:
    inside = (errors.rows.predicted == limit) & errors.kept
    levels, shown = errors.by(inside.astype(np.int8)), sample.value(limit)
    bound, side = ("ceiling", "higher") if outward > 0 else ("floor", "lower")
    hypothesis = Hypothesis(
        kind="prediction_cap",
        title=f"Predictions may be clipped at a {bound} of {shown}",
        where=f"prediction = {shown}",
        at=limit,
        evidence=f"{rows_and_share(levels.rows[1], errors)} are predicted as {sample.exactly(limit)}, and none {side}. "
        f"Those predictions run {errors.offset(levels.mean[1])}.",
        verify=f"Compare the model's raw output for these rows with {shown}, and look for a clip after the model.",
        fix=f"Remove or move the {bound}. If the raw output stops there too, train on rows with {side} actuals.",
        **price_of_rows(errors, inside),
    )
    caption = f"Predictions stop at {words.shorten(shown, 20)} while the actuals go on."
    plot = figures.actual_by_prediction(caption, sample.rows, charts.mark("vline", x=limit))
    return Fault(Finding(hypothesis, plot), errors.without(inside))
