"""Rows predicted exactly, more often than rounding could explain."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, rows_and_share
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Mask

# An error this small beside the others, and beside its own actual, is a copy that passed through fewer digits.
EXACT, OF_THE_ACTUAL = 1e-4, 1e-3
LEAST_ROWS = 0.02
# Rounded predictions hit by chance about as often as they miss by one step on either side.
TIMES_NEAR_MISSES = 3
# When this much of the misses are by a single step, the scale is too coarse for a hit to mean anything.
COARSE = 0.3


def find(errors: Errors, sample: Sample) -> Fault | None:
    size = np.abs(sample.residual)
    tolerance = EXACT * float(np.quantile(size, 0.9))
    exact = _copies(sample, tolerance)
    if np.count_nonzero(exact) < sample.columns.fewest:
        return None
    telling = np.count_nonzero(exact & ~_easy(sample, exact))
    misses = size[~exact]
    near = np.count_nonzero(misses <= max(1.01 * misses.min(), 3 * tolerance)) if len(misses) else 0
    if telling < max(sample.columns.fewest, LEAST_ROWS * sample.size, TIMES_NEAR_MISSES * near):
        return None
    if near > max(COARSE * len(misses), 1):
        return None
    inside = _copies(errors, tolerance) & errors.kept
    left = errors.without(inside)
    count, equal = (int(np.count_nonzero(rows)) for rows in (inside, inside & (errors.residual == 0)))
    how, hits = "exactly", f"equals the actual in {rows_and_share(count, errors)}"
    if equal < count:
        how = "exactly or nearly so" if equal else "almost exactly"
        nearly = f"comes within {errors.amount(float(np.abs(errors.residual[inside]).max()))} of"
        hits = (
            f"equals the actual in {words.count(equal, 'row')} and {nearly} it in {count - equal:,} more"
            if equal
            else f"{nearly} the actual in {rows_and_share(count, errors)}"
        )
    gain = f"Without those rows RMSE is {errors.amount(left.rmse)}, not {errors.amount(errors.rmse)}."
    hypothesis = Hypothesis(
        kind="leakage",
        title=f"The answer may have leaked: {rows_and_share(count, errors)} are predicted {how}",
        where=f"rows predicted {how}",
        evidence=f"The prediction {hits}, far more than chance or rounding would give.",
        gain=gain if left.size >= sample.columns.fewest else "The true error cannot be told from this table.",
        verify="Look for these rows or their duplicates in the training data, and for an input made from the target.",
        fix="Score only rows that the model has not seen, and never fill a missing prediction with the actual.",
    )
    plot = figures.histogram("Residual", "Too many residuals lie at zero.", sample.residual, sample.rows, 0.0)
    return Fault(Finding(hypothesis, plot), left)


def _copies(errors: Errors, tolerance: float) -> Mask:
    return np.abs(errors.residual) <= np.minimum(tolerance, OF_THE_ACTUAL * np.abs(errors.rows.actual))


def _easy(sample: Sample, exact: Mask) -> Mask:
    """Actuals that an honest model can hit: a floor, a ceiling, or one common value such as no sales."""
    actual = sample.rows.actual
    values, counts = np.unique(actual[exact], return_counts=True)
    return np.isin(actual, [actual.min(), actual.max(), values[counts.argmax()]])
