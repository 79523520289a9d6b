"""Are the actuals distributed as they were in training?"""

from regdiag import words
from regdiag.checks.subject import FEWEST_ROWS, Subject, not_run, statistic, verdict
from regdiag.record.schema import Check

# The largest gap between the two cumulative shares. For a bell curve, 0.1 is a quarter of a standard deviation.
WARN, FAIL = 0.1, 0.2


def target_shift(subject: Subject) -> Check:
    rows = subject.rows
    if rows.training is None:
        return not_run("no training rows are given")
    if min(len(rows), len(rows.training.actual)) < FEWEST_ROWS:
        return not_run(f"it needs {FEWEST_ROWS} rows or more on each side")
    from scipy.stats import ks_2samp

    test = ks_2samp(rows.training.actual, rows.actual, method="asymp")
    distance, p_value = float(test.statistic), float(test.pvalue)
    result = verdict(p_value, size=distance, warn=WARN, fail=FAIL)
    before, after = (words.to_scale(part.mean(), rows.actual.std()) for part in (rows.training.actual, rows.actual))
    summary = (
        f"The actuals {'are distributed much as in' if result == 'pass' else 'have moved since'} training: "
        f"mean {before} then and {words.with_unit(after, rows.unit)} now, distance {words.number(distance, 2)}."
    )
    tests = {"kolmogorov_smirnov": statistic(distance, p_value)}
    return Check(verdict=result, summary=summary, size=distance, tests=tests)
