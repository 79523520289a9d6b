"""Do the prediction intervals hold as many actuals as they promise, overall and in each segment?"""

import numpy as np
from scipy.special import bdtr

from regdiag import words
from regdiag.checks.subject import EVIDENCE, Subject, not_run, statistic, verdict
from regdiag.data.rows import Predictions
from regdiag.record.schema import Check
from regdiag.stats.groups import sums

# Misses over promised misses: a 90% interval warns below 87.5% and fails below 85%.
WARN, FAIL = 1.25, 1.5
# Intervals that miss less than half as often as promised are wider than they need be.
TOO_WIDE = 0.5


def interval_coverage(subject: Subject) -> Check:
    rows, promised = subject.rows, (subject.settings.coverage or 0) / 100
    covered = rows.is_covered
    if covered is None or rows.lower is None or rows.upper is None:
        return not_run("no prediction interval is given")
    from scipy.stats import binomtest

    share = float(covered.mean())
    p_value = float(binomtest(int(covered.sum()), len(rows), promised).pvalue)
    misses = (1 - share) / (1 - promised)
    result = verdict(p_value, size=misses, warn=WARN, fail=FAIL)
    summary = f"{words.plain(100 * share, 3)}% of actuals lie inside the {words.plain(100 * promised)}% interval"
    if worst := _worst_level(rows, covered, promised):
        result, summary = "fail" if result == "fail" else "warn", f"{summary}, and only {worst}"
    # An interval of whole numbers cannot hold exactly its share of small counts.
    elif misses < TOO_WIDE and p_value < EVIDENCE and not rows.is_sparse_counts:
        result, summary = "warn", f"{summary}, so it is wider than it need be"
    if absent := int((np.isnan(rows.lower) | np.isnan(rows.upper)).sum()):
        summary += f"; {words.count(absent, 'row')} without an interval count as outside"
    tests = {"binomial": statistic(100 * share, p_value)}
    return Check(verdict=result, summary=f"{summary}.", size=misses, tests=tests)


def _worst_level(rows: Predictions, covered: np.ndarray, promised: float) -> str | None:
    """The level that falls furthest short beyond chance, allowing for how many there are."""
    looked_at = sum(len(category.labels) for category in rows.segments.values())
    found = []
    for name, category in rows.segments.items():
        inside = sums(category.codes, covered, len(category.labels))
        share = inside / np.maximum(category.counts, 1)
        short = (bdtr(inside, category.counts, promised) * looked_at < EVIDENCE) & (1 - share >= FAIL * (1 - promised))
        found += [(share[code], f"{name} = {category.labels[code]}") for code in np.flatnonzero(short)]
    return f"{words.percent(min(found)[0])} for {min(found)[1]}" if found else None
