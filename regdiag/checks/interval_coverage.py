"""Do the prediction intervals hold as many actuals as they promise, overall, in each tail and in each segment?"""

import numpy as np
from scipy.special import bdtr, bdtrc

from regdiag import words
from regdiag.checks.subject import EVIDENCE, Subject, not_run, statistic, verdict
from regdiag.data.rows import Predictions
from regdiag.record.schema import Check
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Mask, varies

# Misses over promised misses: a 90% interval warns below 87.5% and fails below 85%.
WARN, FAIL = 1.25, 1.5
# Intervals that miss less than half as often as promised are wider than they need be.
TOO_WIDE = 0.5
SEVERITY = ("pass", "warn", "fail")


def interval_coverage(subject: Subject) -> Check:
    """The worst of the intervals, and among equals the widest."""
    if not subject.rows.intervals:
        return not_run("no prediction interval is given")
    checks = (_of_interval(subject.rows, coverage) for coverage in sorted(subject.rows.intervals, reverse=True))
    return max(checks, key=lambda check: SEVERITY.index(check.verdict))


def _of_interval(rows: Predictions, coverage: float) -> Check:
    from scipy.stats import binomtest

    points = np.equal(*rows.intervals[coverage])
    # Where the interval is one value that holds its promise, as zero does at night, it would only pad the others.
    is_padded = 0 < points.sum() <= len(rows) - 10 and rows.is_covered(coverage)[points].mean() >= coverage / 100
    rows = rows.without(rows.numbers, "numbers").take(~points) if is_padded else rows
    (lower, upper), covered, promised = rows.intervals[coverage], rows.is_covered(coverage), coverage / 100
    share, looked_at = float(covered.mean()), len(rows.intervals)
    together = _design_effect(rows, covered)
    p_value = float(binomtest(round(covered.sum() / together), max(round(len(rows) / together), 1), promised).pvalue)
    misses = (1 - share) / (1 - promised)
    result = verdict(p_value * looked_at, size=misses, warn=WARN, fail=FAIL)
    summary = f"{words.plain(100 * share, 3)}% of actuals lie inside the {words.plain(coverage)}% interval"
    if worst := _worst_level(rows, covered, promised, together):
        result, summary = "fail" if result == "fail" else "warn", f"{summary}, and only {worst}"
    # An interval of whole numbers cannot hold exactly its share of small counts.
    elif misses < TOO_WIDE and p_value < EVIDENCE and not (rows.is_sparse_counts or rows.has_coarse_quantiles):
        result, summary = "warn", f"{summary}, so it is wider than it need be"
    tails, each = (
        [int(np.count_nonzero(side)) for side in (rows.actual < lower, rows.actual > upper)],
        (1 - promised) / 2,
    )
    # An end that never moves is a natural limit, and leaves all the misses to the other.
    if all(varies(end[np.isfinite(end)]) for end in (lower, upper) if np.isfinite(end).any()):
        chance = float(bdtrc(round(max(tails) / together) - 1, round(len(rows) / together), each)) * 2 * looked_at
        of_tail = verdict(chance, size=max(tails) / len(rows) / each, warn=WARN, fail=FAIL)
        if SEVERITY.index(of_tail) > SEVERITY.index(result):
            below, above = (words.percent(count / len(rows)) for count in tails)
            result = of_tail
            summary += f"; {below} lie below it and {above} above, where each should be {words.plain(100 * each, 3)}%"
    summary += f"; {words.count(int(points.sum()), 'row')} of no width left out" if is_padded else ""
    if absent := int((np.isnan(lower) | np.isnan(upper)).sum()):
        summary += f"; {words.count(absent, 'row')} without an interval count as outside"
    tests = {"binomial": statistic(100 * share, p_value)}
    return Check(verdict=result, summary=f"{summary}.", size=misses, tests=tests)


def _design_effect(rows: Predictions, covered: Mask) -> float:
    """In a backtest, how many rows count as one trial: misses share a window, a time, or the very same actual."""
    if rows.origin is None or not 0 < covered.mean() < 1:
        return rows.forecasts_per_actual
    apart, window = (
        covered - covered.mean(),
        rows.origin.codes * np.int64(len(rows.entities.labels)) + rows.entities.codes,
    )
    clustered = (
        np.sum(sums(np.unique(codes, return_inverse=True)[1], apart) ** 2) for codes in (window, rows.timeline.step)
    )
    return max(float(max(clustered) / (apart @ apart)), rows.forecasts_per_actual)


def _worst_level(rows: Predictions, covered: Mask, promised: float, together: float) -> str | None:
    """The level that falls furthest short beyond chance, allowing for how many there are."""
    looked_at = sum(len(category.labels) for category in rows.segments.values())
    found = []
    for name, category in rows.segments.items():
        inside = sums(category.codes, covered, len(category.labels))
        share = inside / np.maximum(category.counts, 1)
        # The rows of one horizon lie in different windows.
        each = 1 if rows.is_horizon(category) else together
        chance = bdtr(np.round(inside / each), np.round(category.counts / each).astype(np.int64), promised)
        short = (chance * looked_at < EVIDENCE) & (1 - share >= FAIL * (1 - promised))
        found += [(share[code], f"{name} = {category.labels[code]}") for code in np.flatnonzero(short)]
    return f"{words.percent(min(found)[0])} for {min(found)[1]}" if found else None
