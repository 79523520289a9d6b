"""Predictions that fit the actuals of another step."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_correction
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, correlation, fraction, stratified_positions

# Nearest first, so that a repeating series is given its shortest lag. Up to a day of hours, for time zones.
LAGS = [sign * steps for steps in (*range(1, 15), 24) for sign in (1, -1)]
PAIRS_SEARCHED = 2_000
FEWEST_PAIRS = 20
# Shifting must leave at most this much of the error, in its squared and its absolute measure.
SQUARED_LEFT, ABSOLUTE_LEFT = 0.6, 0.8
# It must also give a good fit, with under this much of the variance left, and not only a less bad one.
GOOD_FIT = 0.5
# With less than this left, the predictions are the earlier actuals themselves.
COPY_LEFT = 0.02
# A smaller shift this many times worse than none marks a season, not a delay.
SEASONAL = 1.3
# A sound forecast resembles the last actual too. But it beats repeating it, and its error follows nothing it knew.
BEATS_REPEATING = 0.95
UNRELATED = 0.1


def find(errors: Errors, sample: Sample) -> Fault | None:
    if not errors.rows.is_series or errors.total == 0:
        return None
    among = stratified_positions(len(errors.rows), PAIRS_SEARCHED)
    rows, left = errors.rows, {0: 1.0}
    for lag in LAGS:
        now, then = errors.lag_pairs(lag, among)
        if len(now) >= max(FEWEST_PAIRS, len(among) / 2):
            shifted, unshifted = rows.actual[then] - rows.predicted[now], errors.residual[now]
            left[lag] = fraction(np.abs(shifted).sum(), np.abs(unshifted).sum()) if unshifted.any() else 1.0
    lag = next(lag for lag, part in left.items() if part <= 1.1 * min(left.values()))
    if left[lag] > min(ABSOLUTE_LEFT, 1 - 4 / np.sqrt(len(among))):
        return None
    now, then = errors.lag_pairs(lag)
    shifted = rows.actual[then] - rows.predicted[now]
    weight = errors.weight[now]
    remaining = fraction(float(weight @ shifted**2), float(weight @ errors.residual[now] ** 2))
    if remaining > SQUARED_LEFT or np.mean(shifted**2) > GOOD_FIT * rows.actual[then].var():
        return None
    # A model may rightly lean on the same day last week. Then the lags on the way there fit far worse than none.
    seasonal = any(part > SEASONAL for near, part in left.items() if 0 < near / lag < 1)
    if (seasonal and remaining > COPY_LEFT) or (lag > 0 and _is_sound_forecast(errors, lag)):
        return None
    return Fault(_describe(errors, lag, remaining, left), None)


def _is_sound_forecast(errors: Errors, lag: int) -> bool:
    rows = errors.rows
    now, then = errors.lag_pairs(lag, stratified_positions(len(rows), 10 * PAIRS_SEARCHED))
    residual, predicted = errors.residual[now], rows.predicted[now]
    known: list[Floats] = [predicted, predicted - rows.predicted[then]]
    limit = max(UNRELATED, 3 / np.sqrt(len(now)))
    beats = residual @ residual < BEATS_REPEATING * np.sum((rows.actual[now] - rows.actual[then]) ** 2)
    return bool(beats) and all(abs(correlation(residual, values)) < limit for values in known)


def _describe(errors: Errors, lag: int, remaining: float, left: dict[int, float]) -> Finding:
    steps = words.count(abs(lag), "step")
    timing, other = ("late", "earlier") if lag > 0 else ("early", "later")
    shown = sorted(sorted(left, key=lambda near: min(abs(near), abs(near - lag)))[:11])
    plot = figures.bars(
        "Error at each shift",
        f"The error is least against the actuals {steps} {other}.",
        "Steps late",
        [words.plain(near) for near in shown],
        "MAE, relative to no shift",
        np.array([left[near] for near in shown]),
    )
    hypothesis = Hypothesis(
        kind="time_lag",
        title=f"Predictions seem to be {steps} {timing}",
        where=f"{steps} {timing}",
        at=lag,
        evidence=f"Against the actuals {steps} {other}, RMSE is {errors.amount(errors.rmse * remaining**0.5)}; "
        f"against those of their own rows, {errors.amount(errors.rmse)}.",
        verify="Plot actuals and predictions over a short stretch and see whether the peaks are offset.",
        fix="Check which time each prediction is stamped with, the time zone, and any shift applied to the target. "
        "If the stamps are right, the model leans on past actuals and needs inputs that lead the target.",
    )
    finding = Finding(hypothesis, plot)
    if lag > 0 and remaining < COPY_LEFT:
        title = f"Predictions seem only to repeat the actual of {steps} earlier"
        return finding.amended(title=title, gain="Shifting would gain nothing: it would use actuals not yet known.")
    return finding.amended(
        **price_of_correction(errors, (1 - remaining) * errors.total, "If the stamps are wrong, shifting them")
    )
