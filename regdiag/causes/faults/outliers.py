"""A few rows so far off that they carry the error."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.places import narrow_places
from regdiag.causes.residual_state import Errors, Sample
from regdiag.families import Family
from regdiag.metrics.survey import LISTED_ROWS
from regdiag.stats.groups import means
from regdiag.stats.numeric import Floats, Ints, Mask, correlation, ratio, winsorised
from regdiag.stats.summaries import largest


def find(errors: Errors, sample: Sample) -> Fault | None:
    family = errors.rows.claim.shape
    worst, absurd = _beyond_the_family(errors, family) if family else _far_rows(errors, sample)
    inside = np.zeros(len(errors.rows), dtype=bool)
    inside[worst] = True
    least = thresholds.ABSURD_SHARE if absurd else thresholds.OUTLIER_SHARE
    if len(worst) == 0 or errors.held(inside) <= least * errors.total or _fill_a_place(errors, inside):
        return None
    left = errors.without(inside)
    is_small = errors.size <= thresholds.SMALL_TABLE
    if is_small and abs(correlation(sample.residual, sample.rows.predicted)) < thresholds.FITTED_HERE:
        # The line that they tilted for all other rows is their doing, not a second cause.
        line = errors.rows.predicted - left.mean(errors.rows.predicted)
        left = left.absorbing(left.fit(line)[0] * line + left.mean(left.residual))
    return Fault(_describe(errors, sample, inside, worst), left)


def _beyond_the_family(errors: Errors, family: Family) -> tuple[Ints, bool]:
    """Counts and claims have long tails, and the largest is not for that a mistake. It takes a wide gap in deviance."""
    rows, gap = errors.rows, thresholds.COUNT_GAP if family.is_discrete else thresholds.AMOUNT_GAP
    deviance = family(rows.actual, rows.predicted) * rows.exposures * errors.kept
    most = 1 + int(thresholds.MOST_OUTLIERS * np.count_nonzero(rows.actual[errors.kept]))
    worst = largest(deviance, most + 1)
    ordered = deviance[worst]
    apart = (ordered[:-1] > gap * ordered[1:]) & (ordered[:-1] > thresholds.SURE_DEVIANCE * family.is_discrete)
    return worst[: int(np.flatnonzero(apart).max(initial=-1)) + 1], True


def _far_rows(errors: Errors, sample: Sample) -> tuple[Ints, bool]:
    """The rows that stand apart, furthest first, and whether any is beyond every tail."""
    small = errors.size <= thresholds.SMALL_TABLE
    near = np.abs(_off_robust_line(sample) if small else sample.residual - np.median(sample.residual))
    usual = float(np.quantile(near, 0.95 if sample.size >= 100 else 0.75))
    suspects, size = sample.positions, near
    if not small:
        size = np.abs(errors.residual - np.median(sample.residual))
        suspects = np.flatnonzero((size > thresholds.FAR / thresholds.GAP * usual) & errors.kept & (usual > 0))
        size = size[suspects]
    size = size / _local_spread(sample, np.minimum(near, thresholds.GROSS * usual), errors.rows.predicted[suspects])
    if (expected := errors.rows.expected_spread) is not None:
        size /= np.maximum(ratio(expected[suspects], np.quantile(expected[sample.positions], 0.9)), 1)
    worst = _standing_out(size, usual, 1 + int(thresholds.MOST_OUTLIERS * errors.size))
    return suspects[worst], bool(size.max(initial=0) > thresholds.ABSURD * usual)


def _off_robust_line(sample: Sample) -> Floats:
    """Residuals from the median slope between rows half the table apart."""
    order = np.lexsort((sample.rows.actual, sample.rows.predicted))
    x, y = sample.rows.predicted[order] - np.median(sample.rows.predicted), sample.residual[order]
    half = len(x) // 2
    slope = np.median(ratio(y[-half:] - y[:half], x[-half:] - x[:half]))
    off = sample.residual - slope * (sample.rows.predicted - np.median(sample.rows.predicted))
    return np.asarray(off - np.median(off))


def _local_spread(sample: Sample, size: Floats, predicted: Floats) -> Floats:
    """How many times the usual error is normal at these predictions. Never under 1."""
    bins = sample.columns.prediction_bins
    size = winsorised(size)
    centres, typical = (means(bins, values) for values in (sample.rows.predicted, size))
    return np.maximum(ratio(np.interp(predicted, centres, typical), size.mean()), 1)


def _standing_out(size: Floats, usual: float, most: int) -> Ints:
    """Positions of the rows that stand apart, furthest first."""
    far = np.flatnonzero(size > thresholds.FAR * usual)
    far = far[np.argsort(-size[far], kind="stable")]
    ordered = np.append(size[far], size[size <= thresholds.FAR * usual].max(initial=usual))
    apart = (ordered[:-1] >= thresholds.GAP * ordered[1:]) | (ordered[:-1] >= thresholds.GROSS * usual)
    count = int(np.flatnonzero(apart).max(initial=-1)) + 1
    return far[: count if count <= most else 0]


def _fill_a_place(errors: Errors, inside: Mask) -> bool:
    count = np.count_nonzero(inside)
    if count < 2 * thresholds.FEWEST_IN_GROUP:
        return False
    common = errors.kept.copy()
    for place in narrow_places(errors.rows.take(inside), errors.rows):
        common &= place.inside
    return bool(np.count_nonzero(common & inside) >= thresholds.FILLS_PLACE * np.count_nonzero(common))


def _describe(errors: Errors, sample: Sample, inside: Mask, worst: Ints) -> Finding:
    rows, count = errors.rows, len(worst)
    price = Price.of_rows(errors, inside) if count >= rows.smallest_group else None
    if rows.smallest_group > 1:
        plot = figures.bars("Rows far off", "", ["far off", "the rest"], "Rows", np.r_[count, errors.size - count])
        return Finding("outliers.counted", {"rows": count}, plot, price=price)
    shown = np.union1d(sample.positions, worst[: 3 * LISTED_ROWS])
    plot = figures.actual_by_prediction(rows.take(shown), flagged=np.isin(shown, worst[: 3 * LISTED_ROWS]))
    facts = {"rows": count, "actual": rows.actual[worst[0]], "predicted": rows.predicted[worst[0]]}
    return Finding("outliers", facts | {"names": [rows.name(row) for row in worst[:LISTED_ROWS]]}, plot, price=price)
