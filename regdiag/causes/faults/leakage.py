"""Rows predicted exactly, more often than rounding could explain."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.numeric import Mask


def find(errors: Errors, sample: Sample) -> Fault | None:
    size = np.abs(sample.residual)
    tolerance = thresholds.EXACT_HIT * float(np.quantile(size, 0.9))
    exact = _copies(sample, tolerance)
    if np.count_nonzero(exact) < sample.columns.fewest:
        return None
    telling = np.count_nonzero(exact & ~_easy(sample, exact))
    misses = size[~exact]
    near = np.count_nonzero(misses <= max(1.01 * misses.min(), 3 * tolerance)) if len(misses) else 0
    if telling < max(sample.columns.fewest, thresholds.LEAST_LEAKED * sample.size, thresholds.TIMES_NEAR_MISSES * near):
        return None
    if near > max(thresholds.COARSE * len(misses), 1):
        return None
    inside = _copies(errors, tolerance) & errors.kept
    left, misses = errors.without(inside), np.abs(errors.residual[inside])
    facts = {"rows": len(misses), "equal": int(np.sum(misses == 0)), "furthest": misses.max()}
    facts["rest"] = left.score() if left.size >= sample.columns.fewest else None
    return Fault(Finding("leakage", facts, figures.histogram("Residual", sample.residual, sample.rows, 0.0)), left)


def _copies(errors: Errors, tolerance: float) -> Mask:
    return np.abs(errors.residual) <= np.minimum(tolerance, thresholds.OF_THE_ACTUAL * np.abs(errors.rows.actual))


def _easy(sample: Sample, exact: Mask) -> Mask:
    """Actuals that an honest model can hit: a floor, a ceiling, or one common value such as no sales."""
    actual = sample.rows.actual
    values, counts = np.unique(actual[exact], return_counts=True)
    return np.isin(actual, [actual.min(), actual.max(), values[counts.argmax()]])
