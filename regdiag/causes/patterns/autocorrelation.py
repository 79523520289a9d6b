"""An error that lingers. Nearly every other cause makes it linger too, so this one is judged last."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, correlation, fraction, inner_range, stratified_positions

LAGS_DRAWN = 8


def find(errors: Errors, sample: Sample) -> Fault | None:
    if (time := errors.rows.time) is None:
        return None
    among = stratified_positions(len(errors.rows), thresholds.SAMPLE_ROWS)
    limits = inner_range(np.sort(sample.residual), 0.005)

    def at_lag(lag: int) -> tuple[float, float]:
        """The correlation, and how many standard errors it is from zero."""
        now, earlier = _earlier(errors, lag, among)
        if len(now) < sample.columns.fewest:
            return 0.0, 0.0
        pair = np.clip(errors.residual[now], *limits), np.clip(earlier, *limits)
        products = np.prod([part - part.mean() for part in pair], axis=0) / max(sample.rms**2, 1e-300)
        together = sums(np.unique(time.values[now], return_inverse=True)[1], products)
        noise = np.sqrt(max(products @ products, np.sum((together - together.mean()) ** 2)))
        return correlation(*pair), fraction(abs(products.sum()), noise)

    strength, sureness = at_lag(1)
    if abs(strength) < thresholds.LINGERING or sureness < thresholds.LINGERING_SURE:
        return None
    now, earlier = _earlier(errors, 1, None)
    known = np.zeros(len(errors.rows))
    known[now] = earlier
    multiple, gain = errors.fit(known)
    if gain < thresholds.LEAST_SHARE * errors.total:
        return None
    correlations = np.array([strength, *(at_lag(lag)[0] for lag in range(2, LAGS_DRAWN + 1))])
    names, has_horizon = [str(lag + 1) for lag in range(LAGS_DRAWN)], errors.rows.horizon is not None
    label = "Steps before the forecast's first" if has_horizon else "Steps apart"
    plot = figures.bars("Correlation of residuals", label, names, "Correlation", correlations)
    facts, left = {"strength": strength, "has_horizon": has_horizon}, errors.corrected(multiple * known)
    # Taking the last error off a quantile would make it a mean.
    has_price = left.loss < errors.loss and not errors.rows.claim.quantile
    price = Price.of_correction(errors, errors.loss - left.loss) if has_price else None
    return Fault(Finding("autocorrelation", facts, plot, (time.name,), price=price), left)


def _earlier(errors: Errors, lag: int, among: Ints | None) -> tuple[Ints, Floats]:
    """Rows, and the residual `lag` steps before each that was known when it was predicted."""
    rows = errors.rows
    if rows.is_series:
        order = rows.by_series if among is None else rows.by_series[among]
        now, then = errors.lag_pairs(lag if rows.horizon is None else rows.horizon[order] + lag - 1, among)
        return now, errors.residual[then]
    # Many rows share each time, so the past is the mean residual of an earlier time.
    step = rows.timeline.step
    now = np.arange(len(rows)) if among is None else among
    back = step[now] - (lag if rows.horizon is None else rows.horizon[now] + lag - 1)
    usable = (back >= 0) & errors.kept[now]
    return now[usable], errors.by(step).mean[back[usable]]
