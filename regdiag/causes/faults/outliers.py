"""A few rows so far off that they carry the error."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import levels_of
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.patterns import special_days
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.slices.search import find_places
from regdiag.families import Family
from regdiag.metrics.survey import LISTED_ROWS
from regdiag.stats.groups import means
from regdiag.stats.numeric import Floats, Ints, Mask, correlation, ratio, winsorised
from regdiag.stats.summaries import largest


def find(errors: Errors, sample: Sample) -> Fault | None:
    family = errors.rows.claim.shape
    worst, absurd = _beyond_the_family(errors, family) if family else _far_rows(errors, sample)
    least = (thresholds.ABSURD_SHARE if absurd else thresholds.OUTLIER_SHARE) * errors.total
    if errors.held(worst) <= least or errors.held(worst := _in_no_place(worst, errors, sample)) <= least:
        return None
    inside = np.zeros(len(errors.rows), dtype=bool)
    inside[worst] = True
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
    tamed, most = (
        winsorised(np.minimum(near, thresholds.GROSS * usual)),
        1 + int(thresholds.MOST_OUTLIERS * errors.size),
    )
    by_level = _beside_their_level(errors, sample, near, tamed, suspects, size, most)
    size = size / _local_spread(sample, tamed, errors.rows.predicted[suspects])
    if (expected := errors.rows.expected_spread) is not None:
        size /= np.maximum(ratio(expected[suspects], np.quantile(expected[sample.positions], 0.9)), 1)
    worst = max(_standing_out(size, usual, most), by_level, key=len)
    return suspects[worst], bool(size.max(initial=0) > thresholds.ABSURD * usual)


def _beside_their_level(
    errors: Errors, sample: Sample, near: Floats, tamed: Floats, suspects: Ints, size: Floats, most: int
) -> Ints:
    """Where levels differ widely in spread, as indicators do, the tail of a noisy one hides what is wild in another."""
    typical, source = np.ones(1), None
    for grouping in sample.columns.groupings:
        if np.bincount(grouping.codes, minlength=len(grouping.labels)).min() >= thresholds.FEWEST_FOR_SPREAD:
            own = np.array([np.median(tamed[grouping.codes == code]) for code in range(len(grouping.labels))])
            if own.min() > 0 and own.max() / own.min() > max(typical.max() / typical.min(), thresholds.UNLIKE_LEVELS):
                typical, source = own, grouping
    if source is None:
        return np.empty(0, np.intp)
    usual = float(np.quantile(near / typical[source.codes], 0.95))
    return _standing_out(size / typical[levels_of(source.source, errors.rows).codes[suspects]], usual, most)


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


def _in_no_place(worst: Ints, errors: Errors, sample: Sample) -> Ints:
    """Less those in a slice, or on special days, where most rows are off by about as much."""
    if len(worst) < 2:
        return worst
    places = [found.rows for found in find_places(errors, sample)]
    places += [np.flatnonzero(one.shape.on(errors.rows).values) for one in special_days.propose(sample)]
    for rows in places:
        offset = np.abs(errors.residual[rows])
        for size in (offset, ratio(offset, np.abs(errors.rows.predicted[rows]))):
            worst = worst[~np.isin(worst, rows[size <= thresholds.GAP * np.quantile(size, 0.75)])]
    return worst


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
