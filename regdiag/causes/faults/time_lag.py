"""Predictions that fit the actuals of another step."""

import numpy as np

from regdiag import words
from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.losses import difference
from regdiag.stats.numeric import Floats, correlation, fraction, stratified_positions


def find(errors: Errors, sample: Sample) -> Fault | None:
    if not errors.rows.is_series or errors.total == 0:
        return None
    among = stratified_positions(len(errors.rows), thresholds.LAG_PAIRS)
    rows, left, (now, then) = errors.rows, {0: 1.0}, errors.lag_pairs(1, among)
    # Between cutoffs that lie several steps apart, a lag would not count steps.
    if rows.horizon is not None and (not len(now) or np.median(rows.timeline.step[now] - rows.timeline.step[then]) > 1):
        return None
    for lag in thresholds.LAGS:
        now, then = errors.lag_pairs(lag, among)
        if len(now) >= max(thresholds.FEWEST_LAG_PAIRS, len(among) / 2):
            shifted = difference(rows.actual[then], rows.predicted[now])
            unshifted = errors.residual[now]
            left[lag] = fraction(np.abs(shifted).sum(), np.abs(unshifted).sum()) if unshifted.any() else 1.0
    lag = next(lag for lag, part in left.items() if part <= 1.1 * min(left.values()))
    if left[lag] > min(thresholds.ABSOLUTE_LEFT, 1 - 4 / np.sqrt(len(among))):
        return None
    now, then = errors.lag_pairs(lag)
    shifted = difference(rows.actual[then], rows.predicted[now])
    weight = errors.weight[now]
    remaining = fraction(float(weight @ shifted**2), float(weight @ errors.residual[now] ** 2))
    if remaining > thresholds.SQUARED_LEFT or np.mean(shifted**2) > thresholds.GOOD_FIT * rows.actual[then].var():
        return None
    # A model may rightly lean on the same day last week. Then the lags on the way there fit far worse than none.
    seasonal = any(part > thresholds.SEASONAL for near, part in left.items() if 0 < near / lag < 1)
    if (seasonal and remaining > thresholds.COPY_LEFT) or (lag > 0 and _is_sound_forecast(errors, lag)):
        return None
    return Fault(_describe(errors, lag, remaining, left), None)


def _is_sound_forecast(errors: Errors, lag: int) -> bool:
    rows = errors.rows
    now, then = errors.lag_pairs(lag, stratified_positions(len(rows), 10 * thresholds.LAG_PAIRS))
    residual, predicted = errors.residual[now], rows.predicted[now]
    known: list[Floats] = [predicted, predicted - rows.predicted[then]]
    limit = max(thresholds.UNFORESEEN, 3 / np.sqrt(len(now)))
    beats = residual @ residual < thresholds.BEATS_REPEATING * np.sum((rows.actual[now] - rows.actual[then]) ** 2)
    return bool(beats) and all(abs(correlation(residual, values)) < limit for values in known)


def _describe(errors: Errors, lag: int, remaining: float, left: dict[int, float]) -> Finding:
    shown = sorted(sorted(left, key=lambda near: min(abs(near), abs(near - lag)))[:11])
    names, heights = [words.plain(near) for near in shown], np.array([left[near] for near in shown])
    plot = figures.bars("Error at each shift", "Steps late", names, "MAE, relative to no shift", heights)
    # Under another loss, what is left of the squared error says nothing of the gain.
    price = Price.of_correction(errors, (1 - remaining) * errors.total) if errors.is_squared else None
    facts = {"shifted": errors.rms * np.sqrt(remaining) if price is None else price.after, "before": errors.rms}
    if lag > 0 and remaining < thresholds.COPY_LEFT:
        return Finding("time_lag.copy", facts, plot, at=lag)
    # Where the past is a fair forecast, a model may simply lean on it, and then no shift can be had.
    now, then = errors.lag_pairs(lag, stratified_positions(len(errors.rows), thresholds.LAG_PAIRS))
    if lag > 0 and correlation(errors.rows.actual[now], errors.rows.actual[then]) > thresholds.WORTH_REPEATING:
        return Finding("time_lag.echo", facts, plot, at=lag)
    return Finding("time_lag", facts, plot, at=lag, price=price)
