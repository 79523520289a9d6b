"""An error that lingers. Nearly every other cause makes it linger too, so this one is judged last."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_correction
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, scaled_to_fit
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, correlation, fraction, inner_range, ratio, stratified_positions

LEAST_CORRELATION = 0.2
# Standard errors from zero.
SURE = 3.8
LAGS_DRAWN = 8
PAIRS_SEARCHED = 20_000
# It names no place and is usually a symptom, so it ranks below any sizeable cause that does.
PRIORITY = 0.04


def find(errors: Errors, sample: Sample) -> Fault | None:
    if (time := errors.rows.time) is None:
        return None
    among, limits = stratified_positions(len(errors.rows), PAIRS_SEARCHED), inner_range(np.sort(sample.residual), 0.005)

    def at_lag(lag: int) -> tuple[float, float]:
        """The correlation, and how many standard errors it is from zero."""
        now, earlier = _earlier(errors, lag, among)
        if len(now) < sample.columns.fewest:
            return 0.0, 0.0
        pair = np.clip(errors.residual[now], *limits), np.clip(earlier, *limits)
        products = np.prod([part - part.mean() for part in pair], axis=0) / max(sample.rmse**2, 1e-300)
        together = sums(np.unique(time.values[now], return_inverse=True)[1], products)
        noise = np.sqrt(max(products @ products, np.sum((together - together.mean()) ** 2)))
        return correlation(*pair), fraction(abs(products.sum()), noise)

    strength, sureness = at_lag(1)
    if abs(strength) < LEAST_CORRELATION or sureness < SURE:
        return None
    now, earlier = _earlier(errors, 1, None)
    known = np.zeros(len(errors.rows))
    known[now] = earlier
    lingering, gain = scaled_to_fit(known, errors)
    if gain < LEAST_SHARE * errors.total:
        return None
    correlations = np.array([strength, *(at_lag(lag)[0] for lag in range(2, LAGS_DRAWN + 1))])
    return Fault(_describe(errors, time.name, gain, correlations), errors.minus(lingering))


def _earlier(errors: Errors, lag: int, among: Ints | None) -> tuple[Ints, Floats]:
    """Rows, and the residual `lag` steps before each that was known when it was predicted."""
    rows = errors.rows
    assert rows.time is not None
    if rows.is_series:
        order = rows.by_series if among is None else rows.by_series[among]
        now, then = errors.lag_pairs(
            lag if rows.horizon is None else np.maximum(rows.horizon[order], 1) + lag - 1, among
        )
        return now, errors.residual[then]
    # Many rows share each time, so the past is the mean residual of an earlier time.
    step = rows.time.step
    now = np.arange(len(rows)) if among is None else among
    back = step[now] - (lag if rows.horizon is None else np.maximum(rows.horizon[now], 1) + lag - 1)
    usable = (back >= 0) & errors.kept[now]
    return now[usable], ratio(sums(step, errors.weighted), sums(step, errors.weight))[back[usable]]


def _describe(errors: Errors, time: str, gain: float, correlations: Floats) -> Finding:
    last = "the one before it" if errors.rows.horizon is None else "the last one known when the forecast was made"
    lingers = correlations[0] > 0
    hypothesis = Hypothesis(
        kind="autocorrelation",
        title="Errors linger from step to step: something slow-moving may be missing"
        if lingers
        else "Errors flip sign from step to step: the model may overreact",
        columns=(time,),
        where="from one step to the next",
        evidence=f"Each residual has a correlation of {words.number(correlations[0], 2)} with {last}, "
        "and no column, date or cycle in the table explains it.",
        verify="Plot the residuals of one series in time order, and look for what was going on during the long runs.",
        fix="Add the latest actuals or residuals as inputs, or correct each forecast by part of the last error. "
        "First ask whether they are known at prediction time and may be used.",
        **price_of_correction(errors, gain, "Correcting by the last known error"),
    )
    names = [str(lag + 1) for lag in range(len(correlations))]
    label = "Steps apart" if errors.rows.horizon is None else "Steps before the forecast's first"
    plot = figures.bars(
        "Correlation of residuals", "Nearby residuals are related.", label, names, "Correlation", correlations
    )
    return Finding(hypothesis, plot, PRIORITY)
