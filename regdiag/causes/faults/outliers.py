"""A few rows so far off that they carry the error."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.columns import FEWEST_ROWS
from regdiag.causes.finding import Fault, Finding, price_of_rows
from regdiag.causes.places import narrow_places
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import scaled_to_fit
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import means
from regdiag.stats.numeric import Floats, Ints, Mask, correlation, ratio, winsorised

# Heavy tails thin out gradually. Outliers stand this many times further out than the next row...
GAP = 3.0
# ...and this many times further than 95% of the rows; at the second figure they need no gap.
FAR, GROSS = 4.0, 14.0
# They carry at least this much of the squared error, in at most this much of the rows.
LEAST_SHARE = 0.17
MOST_ROWS = 0.02
# No tail reaches this many times further than 95% of the rows, so such a row counts even in a large table.
ABSURD, LEAST_SHARE_IF_ABSURD = 50.0, 0.02
# In a small table an outlier bends the fit towards itself, so errors are taken from a robust line.
SMALL_TABLE = 500
# When they are this much of the levels, ranges and times that they share, that place is the cause.
FILLS_PLACE = 0.25
# Residuals this unrelated to the prediction come from a least-squares fit to these very rows.
FITTED_HERE = 1e-3
NAMED = 10


def find(errors: Errors, sample: Sample) -> Fault | None:
    worst, absurd = _far_rows(errors, sample)
    inside = np.zeros(len(errors.rows), dtype=bool)
    inside[worst] = True
    least = LEAST_SHARE_IF_ABSURD if absurd else LEAST_SHARE
    if len(worst) == 0 or errors.held(inside) <= least * errors.total or _fill_a_place(errors, inside):
        return None
    left = errors.without(inside)
    if errors.size <= SMALL_TABLE and abs(correlation(sample.residual, sample.rows.predicted)) < FITTED_HERE:
        # The line that they tilted for all other rows is their doing, not a second cause.
        tilt = scaled_to_fit(errors.rows.predicted - left.mean(errors.rows.predicted), left)[0]
        left = left.absorbing(tilt + left.mean(left.residual))
    return Fault(_describe(errors, sample, inside, worst), left)


def _far_rows(errors: Errors, sample: Sample) -> tuple[Ints, bool]:
    """The rows that stand apart, furthest first, and whether any is beyond every tail."""
    small = errors.size <= SMALL_TABLE
    near = np.abs(_off_robust_line(sample) if small else sample.residual - np.median(sample.residual))
    usual = float(np.quantile(near, 0.95 if sample.size >= 100 else 0.75))
    suspects, size = sample.positions, near
    if not small:
        size = np.abs(errors.residual - np.median(sample.residual))
        suspects = np.flatnonzero((size > FAR / GAP * usual) & errors.kept & (usual > 0))
        size = size[suspects]
    size = size / _local_spread(sample, np.minimum(near, GROSS * usual), errors.rows.predicted[suspects])
    if (expected := errors.rows.expected_spread) is not None:
        size /= np.maximum(ratio(expected[suspects], np.quantile(expected[sample.positions], 0.9)), 1)
    worst = _standing_out(size, usual, 1 + int(MOST_ROWS * errors.size))
    return suspects[worst], bool(size.max(initial=0) > ABSURD * usual)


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
    spread = np.interp(predicted, centres, typical)
    if len(centres) > 2:
        # Errors that grow with the prediction go on growing past the last group.
        for end, inner in ((0, 2), (-1, -3)):
            beyond = (predicted - centres[end]) / (centres[end] - centres[inner])
            if typical[end] > 1.5 * np.median(typical):
                spread += np.maximum(beyond, 0) * max(typical[end] - typical[inner], 0)
    return np.maximum(ratio(spread, size.mean()), 1)


def _standing_out(size: Floats, usual: float, most: int) -> Ints:
    """Positions of the rows that stand apart, furthest first."""
    far = np.flatnonzero(size > FAR * usual)
    far = far[np.argsort(-size[far], kind="stable")]
    ordered = np.append(size[far], size[size <= FAR * usual].max(initial=usual))
    apart = (ordered[:-1] >= GAP * ordered[1:]) | (ordered[:-1] >= GROSS * usual)
    count = int(np.flatnonzero(apart).max(initial=-1)) + 1
    return far[: count if count <= most else 0]


def _fill_a_place(errors: Errors, inside: Mask) -> bool:
    count = np.count_nonzero(inside)
    if count < 2 * FEWEST_ROWS:
        return False
    common = errors.kept.copy()
    for place in narrow_places(errors.rows.take(inside), errors.rows):
        common &= place.inside
    return bool(np.count_nonzero(common & inside) >= FILLS_PLACE * np.count_nonzero(common))


def _describe(errors: Errors, sample: Sample, inside: Mask, worst: Ints) -> Finding:
    rows, count = errors.rows, len(worst)
    counted = words.count(count, "row")
    hypothesis = Hypothesis(
        kind="outliers",
        title=(
            f"{'One row' if count == 1 else counted} far from the rest may be"
            f" {'a data error' if count == 1 else 'data errors'}"
        ),
        where=counted,
        evidence=f"The error in {counted} stands far apart from all the others.",
        verify="Check the actual and the inputs at their source, for a slipped decimal, other units or swapped fields.",
        fix=(
            "Correct what is wrong in the data, and refit if the model learned from it: that may gain more. If it is"
            " right, keep it and judge by MAE or Huber loss too."
        ),
    )
    if rows.smallest_group > 1:
        counts = np.array([count, errors.size - count], dtype=np.float64)
        plot = figures.bars("Rows far off", "A few rows stand apart.", "", ["far off", "the rest"], "Rows", counts)
        finding = Finding(hypothesis, plot)
        return finding.amended(**price_of_rows(errors, inside)) if count >= rows.smallest_group else finding
    shown = np.union1d(sample.positions, worst[: 3 * NAMED])
    flagged = np.isin(shown, worst[: 3 * NAMED])
    drawn = rows.take(shown, without=("numbers", "categories"))
    plot = figures.actual_by_prediction("What is marked lies far from all other rows.", drawn, flagged=flagged)
    first = worst[0]
    evidence = (
        f"{hypothesis.evidence} The worst is {rows.name(first)}, with actual {sample.value(rows.actual[first])} "
        f"and prediction {sample.value(rows.predicted[first])}."
    )
    more = f" and {count - NAMED:,} more" if count > NAMED else ""
    where = "; ".join(rows.name(row) for row in worst[:NAMED]) + more
    return Finding(hypothesis, plot).amended(where=where, evidence=evidence, **price_of_rows(errors, inside))
